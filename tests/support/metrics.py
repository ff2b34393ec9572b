"""Read a server's metrics."""

from prometheus_client.parser import text_string_to_metric_families


def samples(stack, name, **labels):
    families = text_string_to_metric_families(stack.http.get("/metrics").text)
    return [
        sample
        for family in families
        for sample in family.samples
        if sample.name == f"gridproof_{name}" and sample.labels.items() >= labels.items()
    ]


def value(stack, name, **labels):
    return sum(sample.value for sample in samples(stack, name, **labels))
