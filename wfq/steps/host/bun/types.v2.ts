// The types of an action.ts. bun drops `import type`, so only an editor reads this file.

export interface ActionContext {
  runId: string;
  workflow: string;
  step: string;
  index: number | null;
  iteration: number | null;
  attempt: number;
  worker: string;
  occurrenceKey: string;
  /** The same on every attempt at this step of this run. */
  idempotencyKey: string;
  /** The run's scratch folder on this worker, created on first use. */
  readonly workdir: string;
  /** The workflow's declared secrets. Any other name throws. */
  secrets: Readonly<Record<string, string>>;
  logger: Pick<Console, "debug" | "info" | "warn" | "error">;
  /** Aborted at a timeout or a stop, just before the process is ended. */
  signal: AbortSignal;
  env: { mode: "local"; secrets: string[] };
  /** Those that action.json lists under `requires`. */
  capabilities: ActionCapabilities;
  /** Throw one with a name from action.json's `errors`. */
  ActionError: new (name: string, message?: string) => Error;
  /** Throw one to be tried again later. */
  RetryAfter: new (seconds: number, message?: string) => Error;
  /** What `llm`, `kv` and `shell` throw. */
  CapabilityError: new (line: string) => Error;
}

export interface ActionCapabilities {
  llm?(prompt: string, options?: LLMOptions): Promise<LLMResponse>;
  fetch?: typeof fetch;
  /** Text goes to `sh -c`. A list is a program and its arguments, which no shell reads. */
  shell?(command: string | string[], options?: ShellOptions): Promise<ShellResult>;
  readFile?(path: string): Promise<string>;
  writeFile?(path: string, content: string | Uint8Array): Promise<void>;
  /** A ttl is in seconds. */
  kv?: {
    get<Value = any>(key: string): Promise<Value | null>;
    set(key: string, value: unknown, ttl?: number): Promise<void>;
    add(key: string, value: unknown, ttl?: number): Promise<boolean>;
    delete(key: string): Promise<void>;
  };
}

export interface LLMOptions {
  system?: string;
  tier?: "low" | "medium" | "high" | "max" | "fast" | "standard" | "smart";
  json?: boolean;
  schema?: object;
  maxTokens?: number;
  temperature?: number;
}

export interface LLMResponse {
  text: string;
  json?: unknown;
}

export interface ShellOptions {
  input?: string;
  cwd?: string;
  env?: Record<string, string>;
  /** In seconds. */
  timeout?: number;
}

export interface ShellResult {
  stdout: string;
  stderr: string;
  code: number;
}

export interface ActionImplementation<Input = unknown, Output = unknown> {
  execute(input: Input, ctx: ActionContext): Output | Promise<Output>;
}
