# snakemake TARGET --profile workflow/profiles/slurm
# Add your site's names with: --default-resources slurm_account=NAME slurm_partition=NAME
# Each translation, training and prediction asks for a GPU, unless the study says `gpus_per_job: 0`.
executor: slurm
config: [executor=slurm]
jobs: 50
# Translations are many and short, and would otherwise take every GPU that is free.
resources: [translate_jobs=4]
# Each retry doubles the job's time and memory, and resumes from its checkpoint.
retries: 2
rerun-incomplete: true
keep-going: true
latency-wait: 60
local-cores: 2
