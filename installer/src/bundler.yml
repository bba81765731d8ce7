# rolldown, which builds the boot cache.
dependencies:
  rolldown: 1.6.0

packages:
  '@oxc-project/types@0.164.0':
    integrity: sha512-1JjEcP70HexWwqyVcprAljkmeuPuX455ayiUrqnbXEt3NeN/N0+qxCkln3Gywccyd625TfmrqY3nwoLyKO6r6g==

  '@rolldown/binding-android-arm-eabi@1.6.0':
    integrity: sha512-YMjMgmqf/nk+tzo2uKPmggduG4Ep9PU55Q9neFpo1b22ptLEl0+Ojww4pPh9uFaI7En7ylfX/RUh9WU6RBGq6w==
    os: [android]
    cpu: [arm]

  '@rolldown/binding-android-arm64@1.6.0':
    integrity: sha512-Arp/Q73KCgnKzor/mYxJe7+Ev3d6aO+hdkK18DdILNRANJ+13MuE5GW6b1msPa56Glselr+WIIMIgvWswbGuMg==
    os: [android]
    cpu: [arm64]

  '@rolldown/binding-darwin-arm64@1.6.0':
    integrity: sha512-kUcrlr6013TFzjkM4tcZfPFRERTn2RsGgrOjdxCCPrp1Qnx1DXN3fwAQDAtfO7i2KzpzcnVc90YSeI3/8KHGhQ==
    os: [darwin]
    cpu: [arm64]

  '@rolldown/binding-darwin-x64@1.6.0':
    integrity: sha512-3yNPT2FTwiEBdkevHdXKtP8a0Q6voIUrSQFPEoljKSPJYEUZybGKkWM1sOxbkpC7MxGKEfx7QjIZN0Fjd1KQWA==
    os: [darwin]
    cpu: [x64]

  '@rolldown/binding-freebsd-x64@1.6.0':
    integrity: sha512-76kz89+iJAc5BsCB9/l1+uD0/OcTAEs2sfYD5chqZzYI8Ndpt8omRYrh5PkXfx7ZGtdLj/0QAPOSvMEKiTnVYA==
    os: [freebsd]
    cpu: [x64]

  '@rolldown/binding-linux-arm-gnueabihf@1.6.0':
    integrity: sha512-8cKhSRoBx+lZlsSC2wLmxFYRZTdhFL9i2nbmX7X87yV3q0684LJuV/BGLXfegeLq5UDY4I4aaEiMkx3hRaZhlw==
    os: [linux]
    cpu: [arm]

  '@rolldown/binding-linux-arm64-gnu@1.6.0':
    integrity: sha512-UqQU5+Sb1Pz69Owl0aOWPFy0d1n3HAKM5aVATw2nH3IpoZkfMi96p5vJRtjJxEPfPRaA3v5Kdku1ExbeM7lG0A==
    os: [linux]
    cpu: [arm64]
    libc: [glibc]

  '@rolldown/binding-linux-arm64-musl@1.6.0':
    integrity: sha512-i1FzHA/zY03Ri01exOVOjfDEGn2agbJFWcVjUdr13dGHfoLk6L4O/sN/3eyBBhtFJkPamKYols5Z2fIFk7GonA==
    os: [linux]
    cpu: [arm64]
    libc: [musl]

  '@rolldown/binding-linux-ppc64-gnu@1.6.0':
    integrity: sha512-2Yj9aJhXZUXjg832eLgdqx1MFqsLWLC0285bJOPDk8xywNaDMqUo+hDhglwDA0/sj25U0RzB7wGZBxbHGWKxug==
    os: [linux]
    cpu: [ppc64]
    libc: [glibc]

  '@rolldown/binding-linux-s390x-gnu@1.6.0':
    integrity: sha512-t3ULUwmiMOnCY/g7FlqGJMbjiNZ0L0JcwD9LKQfo+UOVgC2EYStbptS7E0CkyquNAv1RuVISfLgjkLyNo9KIlw==
    os: [linux]
    cpu: [s390x]
    libc: [glibc]

  '@rolldown/binding-linux-x64-gnu@1.6.0':
    integrity: sha512-Y9Re7e4aVfA/lfgVMbbMb9+D2d4kZzqnIz1EpfM38anIuz2fE1TkJt+143oXY7qvOk+lyVBxljBXWaWRdUZlCg==
    os: [linux]
    cpu: [x64]
    libc: [glibc]

  '@rolldown/binding-linux-x64-musl@1.6.0':
    integrity: sha512-OxehJv+vK1JmD950aDJ60SdunzRWgXs3CEu0L7TSObEN9KLfK6ivszN2t7U+Yyd5oFK7ltkkfd3IAdio5triJw==
    os: [linux]
    cpu: [x64]
    libc: [musl]

  '@rolldown/binding-openharmony-arm64@1.6.0':
    integrity: sha512-RaxEZO6i52uiwpySyPtHtt+5piyxCGuK+3wKiR79rYpEa8S0/4ckQ4589m8yhRZuRWuZo8JsmfhT/LDF8GbLCA==
    os: [openharmony]
    cpu: [arm64]

  '@rolldown/binding-wasm32-wasi@1.6.0':
    integrity: sha512-YNbCfRtylAMEQkflmrQoUXmkmJ1lURu/Fm7SWHw3Pb3ZRhnFiOc4Ma+57/qHGF2tiQfOW/3J7gUk6xHpzw1Maw==
    cpu: [wasm32]
    dependencies:
      '@oxc-project/types': 0.164.0

  '@rolldown/binding-win32-arm64-msvc@1.6.0':
    integrity: sha512-8sFFBSzh/1HOH31mK2lvjVKsWB/nWS8SpxV/WmaJEsvhr2xQ4umPknatY2vDVPlq/L8om65dGZyRDlnz5gwD1Q==
    os: [win32]
    cpu: [arm64]

  '@rolldown/binding-win32-x64-msvc@1.6.0':
    integrity: sha512-LQWydeQypYkdXkFeOVqhzvqajAsiVGaUdwOSa4lojwYv17SNCpelIPhLeTiZt3suqe8SEk1toilbAw77g3pRAw==
    os: [win32]
    cpu: [x64]

  '@rolldown/pluginutils@1.1.2':
    integrity: sha512-9r1cDtD0TxNBF9lVoW3Xj29xy+K+6581w4SN++wpqCDp+PG7i6hL1iU6H3pxy0ULkApALahn4s8uvN/AsKAIWA==

  rolldown@1.6.0:
    integrity: sha512-H0C5vEUKNnSf+RE2ZAx4VHMOX8taWVXwTaQTXVvluKxJyew/IBeyK+WzAIobk4CkV7RGkxb43SVnggpsk4O3MQ==
    dependencies:
      '@oxc-project/types': '=0.164.0'
      '@rolldown/pluginutils': ^1.0.0
    optionalDependencies:
      '@rolldown/binding-android-arm-eabi': 1.6.0
      '@rolldown/binding-android-arm64': 1.6.0
      '@rolldown/binding-darwin-arm64': 1.6.0
      '@rolldown/binding-darwin-x64': 1.6.0
      '@rolldown/binding-freebsd-x64': 1.6.0
      '@rolldown/binding-linux-arm-gnueabihf': 1.6.0
      '@rolldown/binding-linux-arm64-gnu': 1.6.0
      '@rolldown/binding-linux-arm64-musl': 1.6.0
      '@rolldown/binding-linux-ppc64-gnu': 1.6.0
      '@rolldown/binding-linux-s390x-gnu': 1.6.0
      '@rolldown/binding-linux-x64-gnu': 1.6.0
      '@rolldown/binding-linux-x64-musl': 1.6.0
      '@rolldown/binding-openharmony-arm64': 1.6.0
      '@rolldown/binding-wasm32-wasi': 1.6.0
      '@rolldown/binding-win32-arm64-msvc': 1.6.0
      '@rolldown/binding-win32-x64-msvc': 1.6.0
