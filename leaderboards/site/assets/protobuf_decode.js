// Reads protobuf's encoding, using the schema that comes with a replay.
"use strict";

const protobuf = (() => {
  const FIXED = {
    double: [8, "getFloat64"],
    float: [4, "getFloat32"],
    fixed64: [8, "getBigUint64"],
    sfixed64: [8, "getBigInt64"],
    fixed32: [4, "getUint32"],
    sfixed32: [4, "getInt32"],
  };
  const SIZED = ["message", "string", "bytes"];
  const HAS_SIZE = 2;

  class Reader {
    constructor(bytes) {
      this.bytes = bytes;
      this.at = 0;
    }

    get done() {
      return this.at >= this.bytes.length;
    }

    varint() {
      let value = 0n;
      for (let shift = 0n; ; shift += 7n) {
        const byte = this.bytes[this.at++];
        value |= BigInt(byte & 127) << shift;
        if (byte < 128) return value;
      }
    }

    take(size = Number(this.varint())) {
      return this.bytes.subarray(this.at, (this.at += size));
    }
  }

  function value(schema, { type, of }, reader) {
    if (type === "message") return message(schema, of, reader.take());
    if (type === "string") return new TextDecoder().decode(reader.take());
    if (type === "bytes") return reader.take();
    if (type in FIXED) {
      const [size, get] = FIXED[type];
      return Number(new DataView(reader.take(size).slice().buffer)[get](0, true));
    }
    const raw = reader.varint();
    if (type === "bool") return raw !== 0n;
    if (type.startsWith("sint")) return Number((raw >> 1n) ^ -(raw & 1n));
    const number = Number(type.startsWith("uint") ? raw : BigInt.asIntN(64, raw));
    return type === "enum" ? (schema.enums[of][number] ?? number) : number;
  }

  function message(schema, name, bytes) {
    const fields = schema.messages[name];
    const result = {};
    for (const field of Object.values(fields)) {
      // Every type's default is what zero bytes read as.
      const zero = () => value(schema, field, new Reader(new Uint8Array(8)));
      result[field.name] = field.repeated ? [] : field.optional ? null : zero();
    }
    for (const reader = new Reader(bytes); !reader.done; ) {
      const tag = Number(reader.varint());
      const field = fields[tag >>> 3];
      if (!field.repeated) {
        result[field.name] = value(schema, field, reader);
      } else if ((tag & 7) === HAS_SIZE && !SIZED.includes(field.type)) {
        for (const packed = new Reader(reader.take()); !packed.done; ) {
          result[field.name].push(value(schema, field, packed));
        }
      } else {
        result[field.name].push(value(schema, field, reader));
      }
    }
    return result;
  }

  const bytes = (base64) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));

  return { bytes, decode: (schema, name, base64) => message(schema, name, bytes(base64)) };
})();
