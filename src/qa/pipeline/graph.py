"""Walk the plan back from some files, to see which jobs make them."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from qa.pipeline import layout

OUTPUTS = {
    "download": layout.DOWNLOAD,
    "fetch_encoder": layout.ENCODER,
    "fetch_translator": layout.TRANSLATOR,
    "install_google": layout.GOOGLE,
    "read": layout.EXAMPLES,
    "translate": layout.TRANSLATIONS,
    "relabel": layout.PARAPHRASES,
    "vocabulary": layout.VOCABULARY,
    "tokenize": layout.WINDOWS,
    "train": layout.TRAINED,
    "predict": layout.SCORES,
    "tune": layout.DECODER,
    "export": layout.MODEL,
    "decode": layout.ANSWERS,
    "score": layout.RESULT,
}
_WILDCARDS = {"trip": ".+", "download": ".+", "split": "train|val|test"}
_PATTERNS = {
    rule: re.compile(re.sub(r"{(\w+)}", lambda m: f"(?P<{m[1]}>{_WILDCARDS.get(m[1], '[^/]+')})", pattern))
    for rule, pattern in OUTPUTS.items()
}


def stages(paths: Iterable[str], job: Callable[..., tuple[Mapping[str, Any], str]]) -> dict[str, dict[str, list[str]]]:
    """For each rule that is used: its `jobs`, as their wildcards joined by /, and the rules that it comes `after`."""
    found: dict[str, dict[str, set[str]]] = {}

    def visit(path: str) -> str | None:
        for rule, pattern in _PATTERNS.items():
            if match := pattern.fullmatch(path):
                stage = found.setdefault(rule, {"jobs": set(), "after": set()})
                if (name := "/".join(match.groups())) not in stage["jobs"]:
                    stage["jobs"].add(name)
                    for own in job(rule, **match.groupdict())[0].values():
                        stage["after"] |= {up for up in map(visit, [own] if isinstance(own, str) else own) if up}
                return rule
        return None

    for path in paths:
        visit(path)
    return {rule: {key: sorted(values) for key, values in stage.items()} for rule, stage in found.items()}
