// A plugin that runs programs as the installers do. It takes its orders from the test over a socket,
// one JSON line each, and ends its host when the test hangs up.
import { spawn, spawnSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";

const scrubbed = () =>
  Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^DSH_|KEY|PASSWORD|SECRET|TOKEN/i.test(name)));

function run(program, args, options) {
  const shell = process.platform === "win32" && program === "pnpm";
  const { status, stdout, stderr } = spawnSync(program, args, { ...options, shell, encoding: "utf8" });
  return { status, stdout, stderr };
}

const orders = {
  // The host's own manager.
  manager({ args, cwd }) {
    const lock = join(cwd, "package.json.lock");
    writeFileSync(lock, `${process.pid}\n`, { flag: "wx" });
    const answer = run("pnpm", args, { cwd, env: scrubbed() });
    const isStillHeld = readFileSync(lock, "utf8") === `${process.pid}\n`;
    rmSync(lock);
    return isStillHeld ? answer : { status: null, stdout: "", stderr: "the lock was taken away" };
  },
  // dsh-market.
  market({ args }) {
    const [, entry] = process.argv;
    const profile = process.argv[process.argv.indexOf("--profile") + 1];
    const options = { cwd: dirname(entry), env: { ...process.env, CI: "true" } };
    return run(process.execPath, [...process.execArgv, entry, "plugin", "--profile", profile, ...args], options);
  },
  plugin: ({ args, cwd }) => run("pnpm", args, { cwd }),
  agent: ({ args, cwd }) => run("pnpm", args, { cwd, env: scrubbed() }),
  describe: () => ({ args: process.argv.slice(2), cwd: process.cwd(), pid: process.pid }),
  restart() {
    const options = { cwd: dirname(process.argv[1]), detached: true, stdio: "ignore" };
    spawn(process.execPath, [...process.execArgv, ...process.argv.slice(1)], options).unref();
    process.exit(0);
  },
};

export function apply() {
  const isTrial = !process.execArgv.includes("--require");
  if (isTrial) return;
  const socket = connect(Number(process.env.TEST_PORT), "127.0.0.1");
  socket.on("close", () => process.exit(0));
  createInterface(socket).on("line", (line) => {
    const order = JSON.parse(line);
    socket.write(`${JSON.stringify(orders[order.as](order))}\n`);
  });
}
