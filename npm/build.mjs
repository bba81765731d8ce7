// Writes the npm packages: `dshpin`, which is only a launcher, and one package for each binary given.
import { chmodSync, copyFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { parseArgs } from 'node:util'

// The Linux binaries are static, so their packages name no libc.
const PLATFORMS = ['linux-x64', 'linux-arm64', 'darwin-x64', 'darwin-arm64', 'win32-x64', 'win32-arm64']
const USAGE = `usage: node npm/build.mjs --out DIR PLATFORM=BINARY...\nplatforms: ${PLATFORMS.join(' ')}`
const DESCRIPTION = 'A package manager for DeepSeek Harness (dsh). Independent of DeepSeek.'
const README = `# dshpin

${DESCRIPTION}
A change leaves a profile that boots or leaves it untouched, and a locked profile is the same everywhere.

    npm install --global dshpin
    dshpin --help
`

/** @param {string} path */
const inRepository = (path) => new URL(`../${path}`, import.meta.url)

function readArguments() {
  const { values, positionals } = parseArgs({ options: { out: { type: 'string' } }, allowPositionals: true })
  if (!values.out || positionals.length === 0) throw new Error('give a folder and at least one binary')
  const binaries = positionals.map((argument) => {
    const [platform, binary = ''] = argument.split(/=(.*)/s)
    if (!PLATFORMS.includes(platform)) throw new Error(`unknown platform: ${platform}`)
    if (!existsSync(binary)) throw new Error(`no binary for ${platform} at "${binary}"`)
    return { platform, binary }
  })
  return { out: values.out, binaries }
}

function readVersion() {
  const cargo = readFileSync(inRepository('Cargo.toml'), 'utf8')
  const version = /^\[workspace\.package\][^[]*?^version = "(.+)"/m.exec(cargo)?.[1]
  if (!version) throw new Error('Cargo.toml has no version under [workspace.package]')
  return version
}

/**
 * @param {string} out
 * @param {{name: string} & Record<string, unknown>} manifest
 * @param {string | URL} program The one file that the package runs.
 * @param {string} path Its place in the package.
 */
function writePackage(out, manifest, program, path) {
  const folder = join(out, manifest.name)
  mkdirSync(join(folder, path, '..'), { recursive: true })
  copyFileSync(program, join(folder, path))
  chmodSync(join(folder, path), 0o755)
  copyFileSync(inRepository('LICENSE'), join(folder, 'LICENSE'))
  writeFileSync(join(folder, 'README.md'), README)
  const complete = { ...manifest, license: 'MIT', files: [path] }
  writeFileSync(join(folder, 'package.json'), `${JSON.stringify(complete, null, 2)}\n`)
  console.log(folder)
}

function build() {
  const { out, binaries } = readArguments()
  const version = readVersion()
  for (const { platform, binary } of binaries) {
    const [os, cpu] = platform.split('-')
    const manifest = {
      name: `dshpin-${platform}`,
      version,
      description: `The dshpin binary for ${platform}. Independent of DeepSeek.`,
      os: [os],
      cpu: [cpu],
      preferUnplugged: true,
    }
    writePackage(out, manifest, binary, os === 'win32' ? 'bin/dshpin.exe' : 'bin/dshpin')
  }
  const manifest = {
    name: 'dshpin',
    version,
    description: DESCRIPTION,
    keywords: ['dsh', 'package-manager', 'lockfile'],
    bin: { dshpin: 'launcher.cjs' },
    engines: { node: '>=20' },
    optionalDependencies: Object.fromEntries(binaries.map(({ platform }) => [`dshpin-${platform}`, version])),
  }
  writePackage(out, manifest, inRepository('npm/launcher.cjs'), 'launcher.cjs')
}

try {
  build()
} catch (error) {
  console.error(`error: ${error instanceof Error ? error.message : error}\n${USAGE}`)
  process.exitCode = 1
}
