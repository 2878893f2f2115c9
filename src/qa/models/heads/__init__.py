"""Answer heads, one a file; `qa.config.registry.HEADS` names them."""
