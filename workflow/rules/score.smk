# Scores.


rule score:
    """Score an experiment's seeds on one split, and record what made them."""
    input:
        inputs("score"),
    output:
        layout.RESULT,
    log:
        "results/logs/score/{split}/{experiment}.log",
    benchmark:
        "results/timings/score/{split}/{experiment}.tsv"
    localrule: True
    conda:
        "../../envs/qa.yaml"
    resources:
        mem_mb=2000,
        runtime=5,
    params:
        recipe=recipe("score"),
    script:
        "../scripts/score.py"
