# Backtranslation.


rule translate:
    """Send every sentence through one pivot language and back, once per repeat."""
    input:
        inputs("translate"),
    output:
        layout.TRANSLATIONS,
    log:
        "results/logs/translate/{set}/{trip}.log",
    benchmark:
        "results/timings/translate/{set}/{trip}.tsv"
    localrule: REMOTE_TRANSLATOR
    conda:
        "../../envs/qa.yaml"
    threads: TRANSLATOR_THREADS
    resources:
        mem_mb=growing(4000),
        runtime=growing(240),
        gpu=0 if REMOTE_TRANSLATOR else GPUS,
    params:
        recipe=recipe("translate"),
    script:
        "../scripts/translate.py"


rule relabel:
    """Rebuild the passages and find each answer in its new sentence."""
    input:
        inputs("relabel"),
    output:
        examples=layout.PARAPHRASES,
        counts=layout.PARAPHRASE_COUNTS,
    log:
        "results/logs/relabel/{set}/{trip}.log",
    benchmark:
        "results/timings/relabel/{set}/{trip}.tsv"
    localrule: True
    conda:
        "../../envs/qa.yaml"
    resources:
        mem_mb=2000,
        runtime=20,
    params:
        recipe=recipe("relabel"),
    script:
        "../scripts/relabel.py"
