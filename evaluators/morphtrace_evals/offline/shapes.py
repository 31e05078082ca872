"""The schema that outputs must fit: a JSON Schema or a pydantic model."""

from collections.abc import Iterator, Mapping
from typing import Any

import orjson
from pydantic import BaseModel, ValidationError

from morphtrace.errors import MorphtraceError
from morphtrace_evals.cases.texts import as_text
from morphtrace_evals.outputs import normalise_label

Schema = Mapping[str, Any] | type[BaseModel]
Path = tuple[str, ...]

_DEEPEST_REFERENCE = 8


class DoesNotFit(Exception):
    pass


class Shape:
    def __init__(self, schema: Schema) -> None:
        self._model = None if isinstance(schema, Mapping) else schema
        self.json_schema = schema if isinstance(schema, Mapping) else schema.model_json_schema()
        self._validator = None if self._model else _validator(self.json_schema)
        # An enum of strings describes a plain label, which is not written as JSON.
        self.is_label = bool(self.labels(())) and not self._children(())

    def read(self, value: Any) -> Any:
        """Return the value as the app would have it, with a model's defaults filled in."""
        if self._model:
            try:
                checked = self._model.model_validate_json(orjson.dumps(value))
            except ValidationError as error:
                fault = error.errors()[0]
                raise DoesNotFit(_at(fault["loc"], fault["msg"])) from None
            except Exception as error:  # a validator of the user's that met an odd value
                raise DoesNotFit(f"{type(error).__name__}: {error}") from None
            return checked.model_dump(mode="json", by_alias=True)
        assert self._validator
        if misfit := next(self._validator.iter_errors(value), None):
            raise DoesNotFit(_at(misfit.absolute_path, misfit.message))
        return value

    def labels(self, path: Path) -> set[str] | None:
        """Return the only values that a field may have, normalised, if the schema lists them."""
        labels: set[str] = set()
        for node in self._nodes(path):
            if "enum" in node or "const" in node:
                labels.update(map(label_text, node.get("enum", [node.get("const")])))
            elif node.get("type") == "null":
                labels.add(label_text(None))
            elif node.get("type") not in (None, "array"):
                return None
        return labels or None

    def forbids(self, path: Path, value: Any) -> str | None:
        """Say why no output that fits the schema can hold this expected value."""
        name = ".".join(path)
        known = self._children(path[:-1])
        is_closed = self._model or any(
            node.get("additionalProperties") is False for node in self._nodes(path[:-1])
        )
        is_known = not path or path[-1] in known or path[-1].lower() in known
        if known and is_closed and not is_known and value is not None:
            return f'the schema has no field "{name}"'
        if value is not None and (labels := self.labels(path)):
            for each in value if isinstance(value, list) else [value]:
                if label_text(each) not in labels:
                    return f'the schema does not allow the expected {name or "label"} "{each}"'
        return None

    def field_names(self) -> list[str]:
        return list(self._children(()))

    def _children(self, path: Path) -> dict[str, Any]:
        return {k: v for node in self._nodes(path) for k, v in node.get("properties", {}).items()}

    def _nodes(self, path: Path) -> list[Mapping[str, Any]]:
        node = self._children(path[:-1]).get(path[-1]) if path else self.json_schema
        return list(self._branches(node, _DEEPEST_REFERENCE))

    def _branches(self, node: Any, depth: int) -> Iterator[Mapping[str, Any]]:
        if not isinstance(node, Mapping) or not depth:
            return
        yield node
        inner = [
            node.get("items"),
            *(b for k in ("anyOf", "oneOf", "allOf") for b in node.get(k, ())),
        ]
        if isinstance(reference := node.get("$ref"), str):
            definitions = {
                **self.json_schema.get("definitions", {}),
                **self.json_schema.get("$defs", {}),
            }
            inner.append(definitions.get(reference.rpartition("/")[2]))
        for branch in inner:
            yield from self._branches(branch, depth - 1)


def label_text(value: Any) -> str:
    return normalise_label(as_text(value))


def _at(place: Any, message: str) -> str:
    return ": ".join(filter(None, (".".join(map(str, place)), message[:200])))


def _validator(schema: Mapping[str, Any]) -> Any:
    from jsonschema import SchemaError, validators
    from referencing import Registry, Resource
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012

    kind = validators.validator_for(schema, default=validators.Draft202012Validator)
    # With a registry of our own, a `$ref` is never fetched from the network.
    registry: Registry[Any] = Registry()
    resolver = registry.resolver_with_root(Resource.from_contents(schema, DRAFT202012))
    try:
        kind.check_schema(dict(schema))
        for reference in _references(schema):
            resolver.lookup(reference)
    except SchemaError as error:
        cause = _at(error.absolute_path, error.message)
        raise MorphtraceError(f"The output schema is not valid: {cause}. Correct it.") from None
    except Unresolvable:
        raise MorphtraceError(
            f"The output schema refers to {reference}, which is not in it. Put that under $defs."
        ) from None
    return kind(schema, registry=registry, format_checker=kind.FORMAT_CHECKER)


def _references(node: Any) -> Iterator[str]:
    if isinstance(node, Mapping) and isinstance(node.get("$ref"), str):
        yield node["$ref"]
    if isinstance(node, Mapping | list):
        for child in node.values() if isinstance(node, Mapping) else node:
            yield from _references(child)
