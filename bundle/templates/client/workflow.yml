name: test
on: [push, pull_request]
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: npm install --global dshpin
      # A TypeScript build; a plugin in JavaScript has none.
      - run: npm install --legacy-peer-deps --ignore-scripts && npm run build --if-present
      - run: npm test
