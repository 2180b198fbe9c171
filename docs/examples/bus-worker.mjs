// A program that implements tasks as a bus-only agent, with no terminal.
//
//   coordinate-agents agent add desk --bus-only
//   node bus-worker.mjs desk COMMAND [ARGUMENT…]      (in the repository)
//
// COMMAND does the work: it runs in the assignment's directory, reads the brief as
// JSON on standard input, and prints a summary. Where the brief says inCheckout, that
// needs a line "Changed: FILE" for each file to commit. To call a service or an editor
// instead, replace work(). A message of the type STOP ends the worker.
import { spawnSync } from "node:child_process";
import console from "node:console";
import { resolve } from "node:path";
import process from "node:process";

/**
 * @typedef {{taskId: string, subtaskId: string | null, round: number, spec: string, feedback: string, directory: string, inCheckout?: boolean}} Brief
 * @typedef {{id: string, from: string, type: string, lease: {token: string}, brief?: Brief}} Message
 * @typedef {{code: string, message: string, hint: string}} Failure
 * @typedef {{error?: Failure, message: Message}} Envelope
 */

const [agent, name, ...commandArgs] = process.argv.slice(2);
// A relative path is meant from here, not from each assignment's directory.
const command = name?.includes("/") ? resolve(name) : name;
const attemptsMax = 3;
const summaryMax = 4000;
const maxBuffer = 64 << 20;

/** @type {(args: string[], input?: string) => Envelope} */
function bus(args, input) {
  const result = spawnSync("coordinate-agents", ["bus", ...args, "--json"], { input, encoding: "utf8", maxBuffer });
  if (!result.stdout) {
    throw result.error ?? new Error(result.stderr);
  }
  return JSON.parse(result.stdout);
}

/** @type {(brief: Brief) => {ok: boolean, summary: string, files?: string[]}} */
function work(brief) {
  const result = spawnSync(command, commandArgs, { cwd: brief.directory, input: JSON.stringify(brief), encoding: "utf8", maxBuffer });
  if (result.status === 0) {
    const files = [...result.stdout.matchAll(/^Changed: (.+)$/gm)].map((line) => line[1]);
    return { ok: true, summary: result.stdout.slice(-summaryMax), files };
  }
  const cause = result.status === null ? (result.error?.message ?? result.signal) : `exit code ${result.status}`;
  return { ok: false, summary: `${command} failed (${cause}): ${(result.stderr ?? "").slice(-summaryMax)}` };
}

/**
 * Makes any output fit for a body: no NUL, and no line that passes for a "Subtask ID:" or "commit:".
 * @type {(text: string) => string}
 */
function quoted(text) {
  return text.replaceAll("\0", "").trim().replace(/^/gm, "| ");
}

/**
 * Sends a report, and returns the refusal if there is one.
 * @type {(to: string, brief: Brief, type: string, text: string, files?: string[]) => Failure | undefined}
 */
function report(to, brief, type, text, files = []) {
  const subtask = brief.subtaskId ? `Subtask ID: ${brief.subtaskId}\n` : "";
  const body = `Task ID: ${brief.taskId}\n${subtask}Round: ${brief.round}\n\n${quoted(text)}`;
  const commit = ["--commit-all", ...files.map((file) => `--path=${file}`)];
  return bus(["send", "--from", agent, "--to", to, "--type", type, "--subject", type, ...commit, "--body-file", "-"], body).error;
}

/** @type {(planner: string, brief: Brief) => void} */
function implement(planner, brief) {
  let problem = "";
  for (let attempt = 1; attempt <= attemptsMax; attempt++) {
    const { ok, summary, files } = work({ ...brief, feedback: `${brief.feedback}\n${problem}`.trim() });
    if (!ok) {
      problem = summary;
      break;
    }
    const refusal = report(planner, brief, "IMPLEMENTATION_DONE", summary, files);
    if (!refusal) {
      return;
    }
    if (refusal.code === "TASK_STATE_CONFLICT") {
      console.error(`${brief.taskId}: ${refusal.message}`); // The work was stopped meanwhile.
      return;
    }
    problem = `The report was refused: ${refusal.message} (${refusal.hint})`;
  }
  const refusal = report(planner, brief, "IMPLEMENTATION_FAILED", problem);
  console.error(`${brief.taskId}: ${refusal?.message ?? problem}`);
}

if (!command) {
  console.error("usage: node bus-worker.mjs AGENT COMMAND [ARGUMENT…]");
  process.exit(2);
}
for (let stopped = false; !stopped; ) {
  const { error, message } = bus(["wait", agent]);
  if (error?.code === "WAIT_TIMEOUT") {
    continue;
  }
  if (error) {
    console.error(`${error.message} (${error.hint})`);
    process.exit(1);
  }
  // Only an open assignment has a brief; mail that somebody sent cannot.
  if (message.brief) {
    implement(message.from, message.brief);
  }
  const late = bus(["complete", message.id, "--claim-token", message.lease.token]).error;
  if (late) {
    console.error(late.message);
  }
  stopped = message.type === "STOP";
}
