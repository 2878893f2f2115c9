# The report.


rule report:
    """Compare the experiments that the config's `report` lists."""
    input:
        inputs("report"),
    output:
        page=layout.REPORT,
        tables=directory("results/report"),
    log:
        "results/logs/report.log",
    localrule: True
    conda:
        "../../envs/qa.yaml"
    resources:
        mem_mb=4000,
        runtime=20,
    params:
        recipe=recipe("report"),
    script:
        "../scripts/report.py"
