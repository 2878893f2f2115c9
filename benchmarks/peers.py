"""What users would run instead: transformers' Trainer, OpenVINO, `generate` and `datasets.map`.

`run.py` starts each function here as its own process, so that start-up is counted.
"""

import json
import sys
from pathlib import Path
from typing import Any

LENGTH, OVERLAP, LONGEST_ANSWER, BATCH = 384, 128, 30, 16


def _trainer(model: Any, tokenizer: Any, variant: str, folder: str, data: Any = None) -> Any:
    """`stock` is the examples' set-up. `tuned` takes every option that helps.

    `compiled` adds torch.compile, and `graphed` its CUDA graphs too, for a few fixed lengths.
    """
    import torch
    from transformers import DataCollatorWithPadding, Trainer, TrainingArguments

    from qa.hardware import pick_device, pick_dtype

    device = pick_device()
    options: dict[str, Any] = {"optim": "adamw_torch", "per_device_eval_batch_size": 8}
    collator = DataCollatorWithPadding(tokenizer, padding="max_length", max_length=LENGTH)
    if variant != "stock":
        options |= {
            "bf16": pick_dtype("auto", device) == torch.bfloat16,
            "optim": "adamw_torch_fused",
            "train_sampling_strategy": "group_by_length" if data else "sequential",
            "torch_compile": variant in ("compiled", "graphed"),
            "eval_do_concat_batches": False,
        }
        collator = DataCollatorWithPadding(tokenizer)
    if variant != "stock" and device.type == "cuda":
        options |= {
            "per_device_eval_batch_size": 256,
            "bf16_full_eval": options["bf16"] and not data,
            "dataloader_num_workers": 4,
            "dataloader_multiprocessing_context": "fork",
            "accelerator_config": {"non_blocking": True},
            "logging_nan_inf_filter": False,  # It waits for the card at every step.
            "torch_compile_mode": "reduce-overhead" if variant == "graphed" else None,
        }
        # cuDNN plans, and a graph is recorded, once for each length.
        collator = DataCollatorWithPadding(tokenizer, pad_to_multiple_of=64)
    arguments = TrainingArguments(
        folder,
        per_device_train_batch_size=BATCH,
        num_train_epochs=1,
        learning_rate=3e-5,
        lr_scheduler_type="constant",
        max_grad_norm=0,
        save_strategy="no",
        report_to="none",
        disable_tqdm=True,
        use_cpu=device.type == "cpu",
        **options,
    )
    return Trainer(model, arguments, data_collator=collator, train_dataset=data)


def _load(name: str) -> tuple[Any, Any]:
    from transformers import AutoModelForQuestionAnswering, AutoTokenizer

    return AutoModelForQuestionAnswering.from_pretrained(name), AutoTokenizer.from_pretrained(name)


def _encode(tokenizer: Any, questions: list[str], contexts: list[str], **options: Any) -> Any:
    options |= {"return_overflowing_tokens": True, "return_offsets_mapping": True}
    return tokenizer(questions, contexts, truncation="only_second", max_length=LENGTH, stride=OVERLAP, **options)


def train(name: str, variant: str, windows: str, folder: str) -> None:
    import pyarrow.parquet as pq

    rows = pq.ParquetFile(windows).read(["input_ids", "start", "end"]).to_pylist()
    data = [{"input_ids": r["input_ids"], "start_positions": r["start"], "end_positions": r["end"]} for r in rows]
    trainer = _trainer(*_load(name), variant, folder, data)
    trainer.train()
    trainer.save_model()


def _windows(backend: Any, questions: str) -> list[tuple[dict[str, str], Any]]:
    """Shortest first, from the Rust tokenizer itself, which spares turning every offset into a Python object."""
    rows = json.loads(Path(questions).read_text())
    backend.no_padding()
    backend.enable_truncation(LENGTH, stride=OVERLAP, strategy="only_second")
    encoded = backend.encode_batch([(row["question"], row["context"]) for row in rows])
    windows = [(row, own) for row, first in zip(rows, encoded, strict=True) for own in (first, *first.overflowing)]
    return sorted(windows, key=lambda window: len(window[1]))


def predict(name: str, variant: str, questions: str, folder: str) -> None:
    model, tokenizer = _load(name)
    windows = _windows(tokenizer.backend_tokenizer, questions)
    batches = _trainer(model, tokenizer, variant, folder).predict([{"input_ids": own.ids} for _, own in windows])
    batches = [batches.predictions] if variant == "stock" else batches.predictions
    _print_answers(windows, (pair for batch in batches for pair in zip(*batch, strict=True)))


def _openvino() -> Any:
    sys.modules["openvino_telemetry"] = None
    import openvino

    return openvino


def convert(name: str, questions: str, folder: str) -> None:
    """The stock model for OpenVINO, as it is and through NNCF's int8 with SmoothQuant."""
    openvino = _openvino()
    import nncf
    import numpy as np
    import torch

    model, tokenizer = _load(name)
    tokenizer.backend_tokenizer.save(f"{folder}/tokenizer.json")
    model.config.return_dict, shape = False, {"input_ids": {1: torch.export.Dim.AUTO}}
    graph = openvino.convert_model(torch.export.export(model.eval(), (torch.ones(1, 17).long(),), dynamic_shapes=shape))
    openvino.save_model(graph, f"{folder}/float.xml")
    rows = [np.array([own.ids]) for _, own in _windows(tokenizer.backend_tokenizer, questions)]
    examples = nncf.Dataset(rows[:: -(-len(rows) // 96)])
    openvino.save_model(nncf.quantize(graph, examples, model_type=nncf.ModelType.TRANSFORMER), f"{folder}/int8.xml")


def serve(variant: str, questions: str, folder: str) -> None:
    """OpenVINO as its guides tune it: the throughput hint, a queue of requests, no padding, and a cache."""
    import numpy as np
    from tokenizers import Tokenizer

    openvino, options = _openvino(), {"PERFORMANCE_HINT": "THROUGHPUT", "CACHE_DIR": f"{folder}/cache"}
    queue = openvino.AsyncInferQueue(openvino.Core().compile_model(f"{folder}/{variant}.xml", "CPU", options))
    windows, logits = _windows(Tokenizer.from_file(f"{folder}/tokenizer.json"), questions), {}
    queue.set_callback(lambda done, row: logits.update({row: [own.data[0].copy() for own in done.output_tensors]}))
    for row, (_, window) in enumerate(windows):
        queue.start_async([np.array([window.ids])], row)
    queue.wait_all()
    _print_answers(windows, map(logits.get, range(len(windows))))


def _print_answers(windows: list[tuple[dict[str, str], Any]], logits: Any) -> None:
    import numpy as np

    reach = np.arange(LENGTH)[:, None] + np.arange(LONGEST_ANSWER)
    best: dict[str, tuple[float, str]] = {}
    for (row, window), (start, end) in zip(windows, logits, strict=True):
        inside = slice(window.sequence_ids.index(1), len(window) - 1)
        ends = np.concatenate([end[inside], np.full(LONGEST_ANSWER, -np.inf, end.dtype)])
        sums = start[inside, None] + ends[reach[: inside.stop - inside.start]]
        first, extra = divmod(int(sums.argmax()), LONGEST_ANSWER)
        opens, closes = (window.token_to_chars(inside.start + token) for token in (first, first + extra))
        found = (float(sums[first, extra]), row["context"][opens[0] : closes[1]])
        best[row["id"]] = max(found, best.get(row["id"], found))
    print(json.dumps({key: text for key, (_, text) in best.items()}))


def translate(name: str, trips: str, repeats: str) -> None:
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    from qa.hardware import pick_device, pick_dtype

    device, tokenizer = pick_device(), AutoTokenizer.from_pretrained(name)
    options, size = ({"dtype": pick_dtype("auto", device)}, 1024) if device.type == "cuda" else ({}, 32)
    model = AutoModelForSeq2SeqLM.from_pretrained(name, **options).to(device)
    ours = json.loads(Path(trips).read_text())
    texts = ours["sentences"] * int(repeats) + [text for text, spares in ours["spares"].items() for _ in spares]
    for prompt in ("Translate English to German: ", "Translate German to English: "):
        waiting, texts = sorted(texts, key=len), []
        for first in range(0, len(waiting), size):
            inputs = tokenizer(
                [prompt + text for text in waiting[first : first + size]], padding=True, return_tensors="pt"
            )
            limit = 3 * inputs.input_ids.shape[1] + 16
            sampling = {"do_sample": True, "top_k": 10, "temperature": 0.6} if prompt.endswith("German: ") else {}
            output = model.generate(**inputs.to(device), max_new_tokens=limit, **sampling)
            texts += tokenizer.batch_decode(output, skip_special_tokens=True)


def tokenize(name: str, examples: str, folder: str) -> None:
    """The stock example's preparation: windows padded to full length, labelled by walking their offsets."""
    import pyarrow.parquet as pq
    from datasets import Dataset
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(name)

    def prepare(batch: dict[str, Any]) -> Any:
        encoded = _encode(tokenizer, batch["question"], batch["context"], padding="max_length")
        labels = []
        for i, row in enumerate(encoded.pop("overflow_to_sample_mapping")):
            label = (0, 0)
            for answer in batch["answers"][row][:1]:
                start, end = answer["start"], answer["start"] + len(answer["text"])
                first, last = (encoded.char_to_token(i, at, sequence_index=1) for at in (start, end - 1))
                label = (first, last) if first and last else label
            labels.append(label)
        del encoded["offset_mapping"]
        encoded["start_positions"], encoded["end_positions"] = map(list, zip(*labels, strict=True))
        return encoded

    data = Dataset(pq.ParquetFile(examples).read(["question", "context", "answers"]))
    data.map(prepare, batched=True, remove_columns=data.column_names).to_parquet(f"{folder}/windows.parquet")


def latency(name: str) -> None:
    """Median seconds for one short question: the stock forward pass alone, and all of Reader.answer."""
    from statistics import median
    from timeit import repeat

    import torch

    from qa import Reader
    from qa.hardware import pick_device

    pair = ("When did the canal open?", "The Suez Canal joins two seas. It opened in 1869, after ten years of digging.")
    (model, tokenizer), reader = _load(name), Reader.load(name)
    inputs = tokenizer(*pair, return_tensors="pt", return_token_type_ids=False).to(pick_device())
    model.to(pick_device())
    with torch.inference_mode():
        calls = [lambda: model(**inputs).start_logits.cpu(), lambda: reader.answer(*pair)]
        print(json.dumps([median(repeat(call, number=1, repeat=60)) for call in calls]))


def multiply(name: str) -> None:
    """The best rate of a large matrix product in the dtype that training picks, and the encoder's shape."""
    from timeit import repeat

    import torch
    from transformers import AutoConfig

    from qa.hardware import keep_freed_memory, pick_device, pick_dtype

    keep_freed_memory()
    device, config = pick_device(), AutoConfig.from_pretrained(name)
    tokens = 4096 if device.type == "cpu" else 2**18
    a, b = (torch.randn(rows, 768, device=device).to(pick_dtype("auto", device)) for rows in (tokens, 3072))
    rate = 2 * tokens * 768 * 3072 / min(repeat(lambda: (a @ b.T)[0, 0].item(), number=1, repeat=40))
    print(json.dumps([rate, config.num_hidden_layers, config.hidden_size]))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
