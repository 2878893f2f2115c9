# A model's scores, and the answers decoded from them.


rule predict:
    """Run the model once per split; every decoder reads what this stores."""
    input:
        inputs("predict"),
    output:
        directory(layout.SCORES),
    log:
        "results/logs/predict/{split}/{run}.log",
    benchmark:
        "results/timings/predict/{split}/{run}.tsv"
    conda:
        "../../envs/qa.yaml"
    threads: MODEL_THREADS
    resources:
        mem_mb=growing(6000),
        runtime=growing(60),
        gpu=GPUS,
    params:
        recipe=recipe("predict"),
    script:
        "../scripts/predict.py"


rule tune:
    """Fit the null threshold or the temperature on the validation split."""
    input:
        inputs("tune"),
    output:
        layout.DECODER,
    log:
        "results/logs/tune/{run}.log",
    benchmark:
        "results/timings/tune/{run}.tsv"
    localrule: True
    conda:
        "../../envs/qa.yaml"
    resources:
        mem_mb=2000,
        runtime=20,
    params:
        recipe=recipe("tune"),
    script:
        "../scripts/tune.py"


rule decode:
    """Choose each answer."""
    input:
        inputs("decode"),
    output:
        answers=layout.ANSWERS,
        json=layout.PREDICTIONS_JSON,
        csv=layout.PREDICTIONS_CSV,
    log:
        "results/logs/decode/{split}/{run}.log",
    benchmark:
        "results/timings/decode/{split}/{run}.tsv"
    localrule: True
    conda:
        "../../envs/qa.yaml"
    resources:
        mem_mb=2000,
        runtime=20,
    params:
        recipe=recipe("decode"),
    script:
        "../scripts/decode.py"
