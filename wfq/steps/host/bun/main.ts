// One attempt at an action.ts. The request is on stdin, and the argument is the reply's descriptor.
// A reply is two lines: the fields of messages.py's Reply, and then the output.

import { mkdirSync, writeFileSync } from "node:fs";

import { offer } from "./capabilities";
import { ActionError, CapabilityError, RetryAfter, UndeclaredSecret, failure } from "./failures";
import type { ActionContext } from "./types.v2";
import { NotJson, parse, stringify } from "./values";

const ABORT_GRACE_MS = 500;

const replies = Number(process.argv.pop());
const request = await Bun.stdin.json();
const stopping = new AbortController();
const missed = new Set<string>();
let replied = false;

function reply(fields: object, output = "") {
  if (stopping.signal.aborted) return die(); // What it says now is an effect of being ended.
  if (replied) return;
  replied = true;
  writeFileSync(replies, `${JSON.stringify(fields)}\n${output}\n`);
  // An exit would drop what these streams have yet to write.
  process.stdout.end(() => process.stderr.end(() => process.exit(0)));
}

function fail(error: unknown) {
  if (!(error instanceof NotJson)) return reply(failure(request, error, missed));
  reply({ kind: "not_json", error: error.message, detail: error.place });
}

function die() {
  process.removeAllListeners("SIGTERM");
  process.kill(process.pid, "SIGTERM");
}

function context(): ActionContext {
  const names = Object.keys(request.secrets);
  // Printing or serializing it shows no value.
  const secrets = new Proxy({} as Record<string, string>, {
    has: (_, name) => names.includes(name as string),
    get(_, name) {
      if (typeof name === "symbol" || name === "toJSON" || name === "then") return undefined;
      if (!names.includes(name)) throw new UndeclaredSecret(name);
      return request.secrets[name];
    },
  });
  return {
    runId: request.run_id,
    workflow: request.workflow,
    step: request.step,
    index: request.item,
    iteration: request.iteration,
    attempt: request.attempt,
    worker: request.worker,
    occurrenceKey: request.occurrence_key,
    idempotencyKey: request.idempotency_key,
    get workdir() {
      mkdirSync(request.workdir, { recursive: true, mode: 0o700 });
      return request.workdir;
    },
    secrets,
    logger: console,
    signal: stopping.signal,
    env: { mode: "local", secrets: names },
    capabilities: offer(request, missed),
    ActionError,
    RetryAfter,
    CapabilityError,
  };
}

async function attempt() {
  const module = await import(`${request.root}/${request.folder}/action.ts`);
  const action = [module.default, module].find((each) => typeof each?.execute === "function");
  if (!action) {
    const mend = "Write export default { async execute(input, ctx) { … } }";
    const error = `${request.folder}/action.ts exports no execute. ${mend}`;
    return reply({ kind: "raised", error });
  }
  reply({ kind: "returned" }, stringify(await action.execute(parse(request.input), context())));
}

process.on("SIGTERM", () => {
  stopping.abort();
  setTimeout(die, ABORT_GRACE_MS);
});
process.on("uncaughtException", fail);
process.on("unhandledRejection", fail);
process.on("beforeExit", () => {
  reply({ kind: "raised", error: `${request.name} awaits a promise that nothing can settle` });
});
attempt().catch(fail);
