"""Runs in the Google translator's own environment: one JSON request a line in, one reply a line out."""

import json
import sys
from typing import Any


def main(url: str) -> None:
    import nltk

    # BackTranslation downloads NLTK data on import, for long texts that are never sent to it.
    nltk.download = lambda *_, **__: False
    import httpx
    from BackTranslation import BackTranslation
    from googletrans import urls

    urls.TRANSLATE_RPC = url.rstrip("/") + "/_/TranslateWebserverUi/data/batchexecute"
    service = BackTranslation()
    client = service.translator.client
    client.timeout = httpx.Timeout(30)
    post, responses = client.post, []

    def checked_post(*arguments: Any, **options: Any) -> Any:
        # googletrans hides the status: one path returns the source text, another raises AttributeError.
        responses.append(response := post(*arguments, **options))
        if response.status_code != 200:
            raise RuntimeError(f"HTTP {response.status_code}")
        return response

    client.post = checked_post
    print(json.dumps(list(service.Languages)), flush=True)
    for line in sys.stdin:
        text, source, target = json.loads(line)
        responses.clear()
        try:
            reply = {"text": service.direct_translate(text, src=source, dst=target).tran_text}
        except Exception as error:
            last = responses[-1] if responses else None
            reply = {
                "status": last.status_code if last else None,
                "wait": last.headers.get("Retry-After", "") if last else "",
                "error": str(error.__context__ or error),
            }
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
