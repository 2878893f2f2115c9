"""The stages of a study, their keys and the store. The rules read this; nothing here imports Snakemake."""
