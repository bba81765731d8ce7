#!/usr/bin/env node
// Hands over to the dshpin binary in this platform's optional dependency.
'use strict'

const isWindows = process.platform === 'win32'
const platform = `${process.platform}-${process.arch}`
// Through a link named dsh, the binary answers as dsh does.
const argv0 = require('node:path').basename(process.argv[1]) === 'dsh' ? 'dsh' : 'dshpin'

/**
 * @param {string} cause
 * @param {string} hint
 * @returns {never}
 */
function fail(cause, hint) {
  require('node:fs').writeSync(2, `error: ${cause}\nhint: ${hint}\n`)
  process.exit(1)
}

function findBinary() {
  const name = `dshpin-${platform}`
  try {
    return require.resolve(`${name}/bin/dshpin${isWindows ? '.exe' : ''}`)
  } catch {
    /** @type {{optionalDependencies: Record<string, string>}} */
    const manifest = require(`${__dirname}/package.json`)
    if (name in manifest.optionalDependencies) {
      fail(
        `the package ${name}, which holds the dshpin binary, is not installed`,
        'install dshpin again on this machine, with optional dependencies: npm install --include=optional dshpin',
      )
    }
    fail(`dshpin has no prebuilt binary for ${platform}`, 'build it from its source with cargo')
  }
}

/**
 * Points the `dshpin` link that npm or bun made straight at the binary, so that Node does not start first
 * again. An install script could do it sooner, but pnpm and bun run none unless they are told to.
 * @param {string} binary
 */
function stepAside(binary) {
  const fs = require('node:fs')
  const path = require('node:path')
  const link = process.argv[1]
  try {
    const folder = fs.realpathSync(path.dirname(link))
    if (path.basename(link) !== 'dshpin') return
    if (path.resolve(folder, fs.readlinkSync(link)) !== __filename) return
    fs.accessSync(binary, fs.constants.X_OK)
    const next = `${link}.${process.pid}`
    fs.symlinkSync(path.relative(folder, binary), next)
    fs.renameSync(next, link)
  } catch {
    // The command is a script, as on Windows and under pnpm, or its folder is not this user's.
  }
}

/** @param {unknown} error */
function cannotRun(error) {
  fail(`cannot run dshpin: ${error instanceof Error ? error.message : error}`, 'install dshpin again')
}

/**
 * Where this process cannot become the binary, it stands in for it until it ends.
 * @param {string} binary
 * @param {string[]} args
 */
function supervise(binary, args) {
  /** @type {NodeJS.Signals[]} */
  const signals = isWindows ? ['SIGINT', 'SIGBREAK'] : ['SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGHUP', 'SIGUSR2']
  for (const signal of signals) {
    process.on(signal, () => {
      // A terminal sends its keys' signals to the child too, and a second one cuts the host's clean-up short.
      const isFromKeys = isWindows || (['SIGINT', 'SIGQUIT'].includes(signal) && hasTerminal())
      if (!isFromKeys) child.kill(signal)
    })
  }
  const child = require('node:child_process').spawn(binary, args, { argv0, stdio: 'inherit' })
  child.on('error', cannotRun)
  child.on('exit', (code, signal) => {
    if (signal === null) process.exit(code)
    // The status a shell would show, for the signals that Node outlives.
    process.exitCode = 128 + require('node:os').constants.signals[signal]
    if (signal === 'SIGUSR1') return // It would start Node's debugger.
    process.removeAllListeners(signal)
    process.kill(process.pid, signal)
  })
}

function hasTerminal() {
  return [0, 1, 2].some(require('node:tty').isatty)
}

const binary = findBinary()
const args = process.argv.slice(2)
stepAside(binary)
if (process.execve && !isWindows) {
  try {
    // Node aborts when execve fails, so look first.
    const fs = require('node:fs')
    fs.accessSync(binary, fs.constants.X_OK)
    process.execve(binary, [argv0, ...args], process.env)
  } catch (error) {
    cannotRun(error)
  }
} else {
  supervise(binary, args)
}
