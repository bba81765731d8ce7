# What a trial loads the web page with: linkedom, whose worker.js needs none of its dependencies, and
# the list of a browser's globals.
dependencies:
  globals: 17.16.0
  linkedom: 0.18.15

packages:
  globals@17.16.0:
    integrity: sha512-bkBPUVq7FnCoktT7sdx11zrmHHRB7sosPwCknKxoVq+tEYqEmzuK81It+9dFg99Kghn9XLpphJ7/eNVI+5IGVQ==

  linkedom@0.18.15:
    integrity: sha512-o0w7eD/SvoCao+pUi6dzocCLuMR11g4Tv/et0W2OUzwWmUcewntSzyl+Ua/K+0yKym0Y/Mav3nFAaI5Av5jvZg==
