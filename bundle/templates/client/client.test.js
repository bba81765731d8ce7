import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { test } from 'node:test'
import { runInNewContext } from 'node:vm'

/** Runs client.js as the page does, and returns what it renders in each slot. */
function render() {
  const react = { createElement: (tag, props, ...children) => ({ tag, props, children }) }
  const rendered = {}
  const slots = {
    inject: (_name, fill) => fill(),
    register: ({ name }, component) => (rendered[name] = component()),
  }
  const load = ({ factory }) => factory(name => ({ react })[name]).apply({ slots })
  runInNewContext(readFileSync(new URL('../client.js', import.meta.url), 'utf8'), { window: { __ModuleLoader__: { load } } })
  return rendered
}

test('the browser half greets from over the page', () => {
  assert.deepEqual(render()['shell.overlay'].children, ['Hello from __PACKAGE__'])
})
