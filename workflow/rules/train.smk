# Training, and the model that users take away.


rule train:
    """Train one seed of one experiment, resume it, or find it finished in the store."""
    input:
        inputs("train"),
    output:
        directory(layout.TRAINED),
    log:
        "results/logs/train/{run}.log",
    benchmark:
        "results/timings/train/{run}.tsv"
    conda:
        "../../envs/qa.yaml"
    threads: MODEL_THREADS
    resources:
        mem_mb=growing(12000),
        runtime=growing(480),
        gpu=GPUS,
    params:
        recipe=recipe("train"),
    script:
        "../scripts/train.py"


rule export:
    """Join the weights with the experiment's decoder. A failed training never gets this far."""
    input:
        inputs("export"),
    output:
        directory(layout.MODEL),
    log:
        "results/logs/export/{run}.log",
    localrule: True
    conda:
        "../../envs/qa.yaml"
    resources:
        mem_mb=500,
        runtime=5,
    params:
        recipe=recipe("export"),
    script:
        "../scripts/export.py"
