# Everything that needs the network. These rules are local, so compute nodes need none.


rule download:
    """Fetch a data file and check its sha256."""
    input:
        inputs("download"),
    output:
        layout.DOWNLOAD,
    log:
        "results/logs/download/{download}.log",
    localrule: True
    conda:
        "../../envs/qa.yaml"
    resources:
        mem_mb=500,
        runtime=120,
    params:
        recipe=recipe("download"),
    script:
        "../scripts/download.py"


rule fetch_encoder:
    """Fetch a pretrained encoder, record its commit and save its tokenizer."""
    input:
        inputs("fetch_encoder"),
    output:
        directory(layout.ENCODER),
    log:
        "results/logs/fetch_encoder/{encoder}.log",
    localrule: True
    conda:
        "../../envs/qa.yaml"
    resources:
        mem_mb=2000,
        runtime=60,
    params:
        recipe=recipe("fetch_encoder"),
    script:
        "../scripts/fetch_encoder.py"


rule fetch_translator:
    """Fetch the translation model and convert it for CTranslate2."""
    input:
        inputs("fetch_translator"),
    output:
        directory(layout.TRANSLATOR),
    log:
        "results/logs/fetch_translator.log",
    localrule: True
    conda:
        "../../envs/qa.yaml"
    resources:
        mem_mb=6000,
        runtime=60,
    params:
        recipe=recipe("fetch_translator"),
    script:
        "../scripts/fetch_translator.py"


rule install_google:
    """Build the Google translator's own environment with pip."""
    input:
        inputs("install_google"),
    output:
        directory(layout.GOOGLE),
    log:
        "results/logs/install_google.log",
    localrule: True
    conda:
        "../../envs/qa.yaml"
    resources:
        mem_mb=1000,
        runtime=20,
    params:
        recipe=recipe("install_google"),
    script:
        "../scripts/install_google.py"
