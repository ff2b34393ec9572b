"""Move jobs along, whatever their kind: submit, dispatch, recover and report."""
