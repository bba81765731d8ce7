// A host whose main thread is blocked cannot see that dshpin has died. This thread can.
import { workerData as parent } from "node:worker_threads";

const GRACE_MS = 6000;

function isOrphan() {
  try {
    // Windows keeps the id of a parent that is gone.
    if (process.platform === "win32") process.kill(parent, 0);
    return process.ppid !== parent;
  } catch {
    return true;
  }
}

setInterval(() => {
  if (isOrphan()) setTimeout(() => process.kill(process.pid, "SIGKILL"), GRACE_MS);
}, 1000);
