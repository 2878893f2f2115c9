# From examples to labelled windows.


rule vocabulary:
    """Collect BiDAF's words and their vectors."""
    input:
        inputs("vocabulary"),
    output:
        directory(layout.VOCABULARY),
    log:
        "results/logs/vocabulary/{vocabulary}.log",
    benchmark:
        "results/timings/vocabulary/{vocabulary}.tsv"
    localrule: True
    conda:
        "../../envs/qa.yaml"
    resources:
        mem_mb=4000,
        runtime=20,
    params:
        recipe=recipe("vocabulary"),
    script:
        "../scripts/vocabulary.py"


rule tokenize:
    """Cut one split, or one set of paraphrases, into windows."""
    input:
        inputs("tokenize"),
    output:
        layout.WINDOWS,
    log:
        "results/logs/tokenize/{tokenizer}/{set}/{part}.log",
    benchmark:
        "results/timings/tokenize/{tokenizer}/{set}/{part}.tsv"
    localrule: True
    conda:
        "../../envs/qa.yaml"
    threads: tokenizer_threads
    resources:
        mem_mb=2000,
        runtime=20,
    params:
        recipe=recipe("tokenize"),
    script:
        "../scripts/make_windows.py"
