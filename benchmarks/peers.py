"""What users would run instead: transformers' Trainer, ONNX Runtime, `generate` and `datasets.map`.

`run.py` starts each function here as its own process, so that start-up is counted.
"""

import json
import sys
from pathlib import Path
from typing import Any

LENGTH, OVERLAP, LONGEST_ANSWER, BATCH = 384, 128, 30, 16


def _trainer(model: Any, tokenizer: Any, variant: str, folder: str, data: Any = None) -> Any:
    """`stock` is the examples' set-up. `tuned` takes every option that helps; `compiled` adds torch.compile."""
    import torch
    from transformers import DataCollatorWithPadding, Trainer, TrainingArguments

    from qa.hardware import pick_device, pick_dtype

    options: dict[str, Any] = {"optim": "adamw_torch"}
    collator = DataCollatorWithPadding(tokenizer, padding="max_length", max_length=LENGTH)
    if variant != "stock":
        options = {
            "bf16": pick_dtype("auto", pick_device()) == torch.bfloat16,
            "optim": "adamw_torch_fused",
            "train_sampling_strategy": "group_by_length" if data else "sequential",
            "torch_compile": variant == "compiled",
        }
        collator = DataCollatorWithPadding(tokenizer)
    arguments = TrainingArguments(
        folder,
        per_device_train_batch_size=BATCH,
        per_device_eval_batch_size=8,
        num_train_epochs=1,
        learning_rate=3e-5,
        lr_scheduler_type="constant",
        max_grad_norm=0,
        save_strategy="no",
        report_to="none",
        disable_tqdm=True,
        use_cpu=not torch.cuda.is_available(),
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


def export_onnx(name: str, path: str) -> None:
    import torch

    model, tokenizer = _load(name)
    sample = tokenizer(["a", "a b"], ["c", "d e"], padding=True, return_tensors="pt")
    inputs, outputs = ["input_ids", "attention_mask"], ["start", "end"]
    axes = {key: {0: "batch", 1: "tokens"} for key in inputs + outputs}
    arguments = tuple(sample[key] for key in inputs)
    torch.onnx.export(
        model.eval(), arguments, path, input_names=inputs, output_names=outputs, dynamic_axes=axes, dynamo=False
    )


def predict(name: str, variant: str, questions: str, folder: str, threads: str) -> None:
    import numpy as np
    from transformers import AutoTokenizer

    rows = json.loads(Path(questions).read_text())
    tokenizer = AutoTokenizer.from_pretrained(name)
    encoded = _encode(tokenizer, [row["question"] for row in rows], [row["context"] for row in rows])
    order = sorted(range(len(encoded.input_ids)), key=lambda i: len(encoded.input_ids[i]))
    if variant == "onnx":
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = int(threads)
        session = onnxruntime.InferenceSession(f"{folder}/model.onnx", options)
        # One window at a time needs no padding, and is its fastest setting on a CPU.
        arrays = (np.array([encoded.input_ids[i]]) for i in order)
        logits = [[own[0] for own in session.run(None, {"input_ids": a, "attention_mask": a * 0 + 1})] for a in arrays]
    else:
        data = [{"input_ids": encoded.input_ids[i]} for i in order]
        logits = list(zip(*_trainer(*_load(name), variant, folder).predict(data).predictions, strict=True))
    best: dict[str, tuple[float, str]] = {}
    for i, (start, end) in zip(order, logits, strict=True):
        inside = np.flatnonzero(np.array(encoded.sequence_ids(i)) == 1)
        extra = inside - inside[:, None]
        sums = np.where((extra >= 0) & (extra < LONGEST_ANSWER), start[inside, None] + end[inside], -np.inf)
        first, last = (encoded.offset_mapping[i][inside[k]] for k in np.unravel_index(sums.argmax(), sums.shape))
        row = rows[encoded.overflow_to_sample_mapping[i]]
        found = (float(sums.max()), row["context"][first[0] : last[1]])
        best[row["id"]] = max(found, best.get(row["id"], found))
    print(json.dumps({key: text for key, (_, text) in best.items()}))


def translate(name: str, trips: str, repeats: str) -> None:
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    model, tokenizer = AutoModelForSeq2SeqLM.from_pretrained(name), AutoTokenizer.from_pretrained(name)
    texts = json.loads(Path(trips).read_text())["sentences"] * int(repeats)
    for prompt in ("Translate English to German: ", "Translate German to English: "):
        waiting, texts = sorted(texts, key=len), []
        for first in range(0, len(waiting), 32):
            inputs = tokenizer(
                [prompt + text for text in waiting[first : first + 32]], padding=True, return_tensors="pt"
            )
            limit = 3 * inputs.input_ids.shape[1] + 16
            output = model.generate(**inputs, do_sample=True, top_k=10, max_new_tokens=limit)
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

    pair = ("When did the canal open?", "The Suez Canal joins two seas. It opened in 1869, after ten years of digging.")
    (model, tokenizer), reader = _load(name), Reader.load(name)
    inputs = tokenizer(*pair, return_tensors="pt", return_token_type_ids=False)
    with torch.inference_mode():
        calls = [lambda: model(**inputs), lambda: reader.answer(*pair)]
        print(json.dumps([median(repeat(call, number=1, repeat=60)) for call in calls]))


def multiply(name: str) -> None:
    """The best rate of a large matrix product in the dtype that training picks, and the encoder's shape."""
    from timeit import repeat

    import torch
    from transformers import AutoConfig

    from qa.hardware import keep_freed_memory, pick_device, pick_dtype

    keep_freed_memory()
    device, config = pick_device(), AutoConfig.from_pretrained(name)
    a, b = (torch.randn(rows, 768, device=device).to(pick_dtype("auto", device)) for rows in (4096, 3072))
    rate = 2 * 4096 * 768 * 3072 / min(repeat(lambda: (a @ b.T)[0, 0].item(), number=1, repeat=40))
    print(json.dumps([rate, config.num_hidden_layers, config.hidden_size]))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
