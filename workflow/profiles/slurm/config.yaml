# snakemake TARGET --profile workflow/profiles/slurm
# Add your site's names with: --default-resources slurm_account=NAME slurm_partition=NAME
executor: slurm
jobs: 50
# Each retry doubles the job's time and memory, and resumes from its checkpoint.
retries: 2
rerun-incomplete: true
keep-going: true
latency-wait: 60
local-cores: 2
