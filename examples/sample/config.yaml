# A study that two cores finish in minutes. It is laid over robust-qa's defaults and the papers' study.
data:
  in_domain:
    - {name: encyclopedia, file: data/encyclopedia.json, split: {train: 0.8, val: 0.2}}
    - {name: news, file: data/news.json, split: {train: 0.8, val: 0.2}}
    - {name: search, file: data/search.json, split: {train: 0.8, val: 0.2}}
  out_of_domain:
    - {name: recipes, file: data/recipes.json, split: {train: 12, val: 8}}
    - {name: tickets, file: data/tickets.csv, split: {train: 12, val: 8}}
    - {name: leases, file: data/leases.json, split: {train: 12, val: 8}}
  squad2:
    - {name: nature, file: data/nature.json, split: {train: 0.5, val: 0.25}}

augment: {translator: local, model: google/flan-t5-base, pivots: [de, fr], repeats: 2}

experiments:
  # Already tuned on SQuAD, so a few steps give real answers.
  baseline: {encoder: distilbert/distilbert-base-cased-distilled-squad, epochs: 1}
  dat_aug_without_re: {without: [leases]}
  bert: {encoder: distilbert/distilbert-base-cased-distilled-squad, batch_size: 4}
  bidaf: {vectors: null, epochs: 10, batch_size: 4}

report:
  experiments: [baseline, dat_aug]
