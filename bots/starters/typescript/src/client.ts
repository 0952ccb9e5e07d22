// Holds the stream to the referee, and hands each decision to the bot of its match.

import { readdirSync } from "node:fs";
import { join } from "node:path";
import * as grpc from "@grpc/grpc-js";
import { fromJSON } from "@grpc/proto-loader";
import { Root } from "protobufjs";
import type { Decision__Output as Decision } from "./generated/copsarena/v1/Decision";
import type { MatchStart__Output as MatchStart } from "./generated/copsarena/v1/MatchStart";
import type { RefereeClient } from "./generated/copsarena/v1/Referee";
import type { RefereeMessage__Output as RefereeMessage } from "./generated/copsarena/v1/RefereeMessage";

export type { Decision, MatchStart };

/** `decision.picks` indexes into `decision.options`, the result of `action`, or one with a note. */
export type Answer = number[] | Uint8Array | Noted;
/** An answer with a note to read in the replay, or with amounts to add to the match's counters. */
export type Noted = {
  answer: number[] | Uint8Array;
  note?: string;
  counters?: Record<string, number>;
  /** Why the bot can't answer, such as an outage of a service. `answer` is then ignored. */
  unavailable?: string;
};

/** Plays one seat of one match. */
export interface Player {
  /** It may be `async`. With `concurrency` in bot.toml, many decisions then wait at once. */
  decide(decision: Decision): Answer | Promise<Answer>;
}

const folder = join(__dirname, "..", "proto");
const files = readdirSync(folder, { recursive: true, encoding: "utf8" });
const schema = new Root();
schema.resolvePath = (_, file) => join(folder, file);
schema.loadSync(files.filter((file) => file.endsWith(".proto")));
// These must agree with the flags of the generate script in package.json.
const conversion = { longs: String, enums: String, defaults: true, oneofs: true };

/** Decodes one of the messages of the game that `seat` plays. */
export function decode<T>(
  seat: MatchStart,
  kind: "Setup" | "View" | "Event" | "Action",
  bytes: Buffer,
): T {
  const type = schema.lookupType(`${seat.types}.${kind}`);
  return type.toObject(type.decode(bytes), conversion) as T;
}

/** Answers with an Action of your own, given its fields. Only an open decision allows that. */
export function action<T extends object>(seat: MatchStart, fields: T): Uint8Array {
  const type = schema.lookupType(`${seat.types}.Action`);
  return type.encode(type.fromObject(fields)).finish();
}

/** Numbers from 0 up to 1, the same for the same seed (SplitMix64). */
export function seeded(seed: string): () => number {
  let state = BigInt(seed);
  return () => {
    let bits = (state = BigInt.asUintN(64, state + 0x9e3779b97f4a7c15n));
    bits = BigInt.asUintN(64, (bits ^ (bits >> 30n)) * 0xbf58476d1ce4e5b9n);
    bits = BigInt.asUintN(64, (bits ^ (bits >> 27n)) * 0x94d049bb133111ebn);
    return Number((bits ^ (bits >> 31n)) >> 11n) / 2 ** 53;
  };
}

/** The legal choices with the highest scores (one per option). The seed breaks ties. */
export function best(decision: Decision, scores: number[]): number[] {
  const random = seeded(decision.seed);
  // A plan takes several options, each as often as its limit allows.
  const pool = scores.flatMap((score, index) =>
    Array.from({ length: decision.limits[index] ?? 1 }, () => ({ index, score, lot: random() })),
  );
  pool.sort((a, b) => b.score - a.score || a.lot - b.lot);
  return pool.slice(0, decision.picks).map(({ index }) => index);
}

/** A random legal answer, chosen with the decision's seed. */
export function randomAnswer(decision: Decision): number[] {
  return best(decision, new Array(decision.options.length).fill(0));
}

/** Plays until the referee ends the stream, with a new player for each match. */
export function play(newPlayer: (seat: MatchStart) => Player): void {
  const { ARENA_ADDRESS: address, ARENA_TOKEN: token } = process.env;
  if (!address || !token) {
    fail("ARENA_ADDRESS or ARENA_TOKEN is not set. Let the arena start this bot: arena check .");
  }
  const definitions = fromJSON(schema.toJSON(), conversion);
  const service = definitions["copsarena.v1.Referee"] as grpc.ServiceDefinition;
  const Referee = grpc.makeClientConstructor(service, "Referee");
  const referee = new Referee(address, grpc.credentials.createInsecure(), {
    "grpc.enable_http_proxy": 0,
  }) as unknown as RefereeClient;
  const metadata = new grpc.Metadata();
  metadata.set("authorization", `Bearer ${token}`);

  const players = new Map<string, Player>();
  const stream = referee.play(metadata);
  stream.on("data", (message: RefereeMessage) => {
    for (const seat of message.started) players.set(seat.match, newPlayer(seat));
    const answers = [];
    const waiting: Promise<unknown>[] = [];
    for (const decision of message.decisions) {
      const answer = players.get(decision.match)!.decide(decision);
      if (answer instanceof Promise) {
        // Each is sent when it is ready, so that one late answer doesn't make the others late.
        const send = (ready: Answer) =>
          stream.write({ answers: { answers: [encode(decision, ready)] } });
        waiting.push(answer.then(send));
      } else {
        answers.push(encode(decision, answer));
      }
    }
    if (answers.length > 0) stream.write({ answers: { answers } });
    if (waiting.length > 0) void exitIfAnyFails(waiting);
    for (const end of message.ended) players.delete(end.match);
  });
  stream.on("error", (error) => fail(`The stream to the referee ended with ${error.message}`));
  stream.on("end", () => referee.close());
  stream.write({ hello: {} });
}

function encode({ id }: Decision, given: Answer) {
  const { answer, ...extras } = "answer" in given ? given : { answer: given };
  return { id, ...extras, ...(Array.isArray(answer) ? { choices: answer } : { action: answer }) };
}

/** An error ends the process, but only after the other answers have had time to be sent. */
async function exitIfAnyFails(waiting: Promise<unknown>[]): Promise<void> {
  for (const result of await Promise.allSettled(waiting)) {
    if (result.status === "rejected") setTimeout(() => fail(result.reason), 100);
  }
}

function fail(problem: unknown): never {
  console.error(problem);
  process.exit(1);
}
