"""Finds the classes of a game's messages, whether or not the bot has imported them."""

from typing import Any

from google.protobuf import descriptor_pool, message_factory

_schemas: dict[str, bytes] = {}
_classes: dict[tuple[str, str], Any] = {}


def remember(types: str, schema: bytes) -> None:
    """Stores the definition of a game's types, as the referee sent it."""
    _schemas[types] = schema


def message_class(types: str, kind: str) -> Any:
    """The class of a game's "Setup", "View", "Event" or "Action"."""
    if (types, kind) not in _classes:
        for name, nested in _find(types).nested_types_by_name.items():
            _classes[types, name] = message_factory.GetMessageClass(nested)
    return _classes[types, kind]


def _find(types: str) -> Any:
    try:
        return descriptor_pool.Default().FindMessageTypeByName(types)
    except KeyError:
        from google.protobuf.descriptor_pb2 import FileDescriptorSet

        pool = descriptor_pool.DescriptorPool()
        for file in FileDescriptorSet.FromString(_schemas[types]).file:
            pool.AddSerializedFile(file.SerializeToString())
        return pool.FindMessageTypeByName(types)
