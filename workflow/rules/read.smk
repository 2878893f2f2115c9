# From files as users have them to checked examples.


rule read:
    """Read, check, split and sample one split of one set. It goes first, so bad files fail early."""
    input:
        inputs("read"),
    output:
        examples=layout.EXAMPLES,
        counts=layout.EXAMPLE_COUNTS,
    log:
        "results/logs/read/{set}/{split}.log",
    benchmark:
        "results/timings/read/{set}/{split}.tsv"
    priority: 10
    localrule: True
    conda:
        "../../envs/qa.yaml"
    resources:
        mem_mb=4000,
        runtime=20,
    params:
        recipe=recipe("read"),
    script:
        "../scripts/read.py"
