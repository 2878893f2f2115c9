# Extractive question answering that holds up on unfamiliar text.
#
#     snakemake results/test/dat_aug.json --cores 8              # full scale
#     snakemake -d FOLDER results/test/dat_aug.json --cores 2    # any other study


include: "workflow/rules/common.smk"
include: "workflow/rules/stages.smk"
include: "workflow/rules/targets.smk"


rule all:
    default_target: True
    input:
        rules.report.output[0],
