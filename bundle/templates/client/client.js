// The browser half. The web page runs this file as it is, so it needs no build.
window.__ModuleLoader__.load({
  // This must be the package's name.
  id: '__PACKAGE__',
  // `require` gives the page's own modules, and no others.
  factory(require) {
    const { createElement } = require('react')

    const style = { position: 'fixed', right: 16, bottom: 16, padding: '4px 12px', borderRadius: 12, background: '#4d6bfe', color: 'white' }
    const Badge = () => createElement('div', { id: '__ROW__-badge', style }, 'Hello from __PACKAGE__')

    return {
      inject: ['slots'],
      apply(ctx) {
        // A slot is a place in the page. This one lies over all the rest.
        ctx.slots.inject('shell.overlay', () => ctx.slots.register({ name: 'shell.overlay', id: '__PACKAGE__' }, Badge))
      },
    }
  },
})
