"""What the Snakemake rules and scripts call. Nothing here imports Snakemake."""
