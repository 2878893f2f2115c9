# Extractive question answering that holds up on unfamiliar text.
#
#     snakemake results/test/dat_aug.json --cores 8              # full scale
#     snakemake -d FOLDER results/test/dat_aug.json --cores 2    # any other study


include: "workflow/rules/common.smk"
include: "workflow/rules/fetch.smk"
include: "workflow/rules/read.smk"
include: "workflow/rules/augment.smk"
include: "workflow/rules/tokenize.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/predict.smk"
include: "workflow/rules/score.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/targets.smk"


rule all:
    default_target: True
    input:
        layout.REPORT,
