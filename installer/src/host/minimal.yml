host:
  kind: minimal
  version: 0.1.0-rc.8

  dependencies:
    '@deepseek-ai/cordis': 4.0.1
    '@deepseek-ai/cordis-plugin-loader': 1.0.2
    '@deepseek-ai/dsh-system-prompt': 0.1.0-rc.8
    '@deepseek-ai/dsh-tools': 0.1.0-rc.8

  packages:
    '@deepseek-ai/cordis-plugin-loader@1.0.2':
      integrity: sha512-RIW9hoVyhYDWdCI9BsvtZccPde1ECLC4OAxupwowGTak78vwVTVdb3HezTSOK1Y1/Ax3Ru0LA1pYOB04CnTxIQ==
      dependencies:
        '@deepseek-ai/cosmokit': ^1.8.2
      peers:
        '@deepseek-ai/cordis': ^4.0.1
      optionalPeers:
        node-addon-require-builtin: ^0.1.4

    '@deepseek-ai/cordis@4.0.1':
      integrity: sha512-YBdskTU2Po1kru3GgcUWUbkTsPMA9LkSQDAY8rBkFJeajdgcQad3QPJZE26JyK99Xb6HaASvoXg2DSUTeN/0Nw==
      dependencies:
        '@deepseek-ai/cosmokit': ^1.8.2
        '@standard-schema/spec': ^1.1.0
      optionalPeers:
        '@deepseek-ai/cordis-plugin-include': ^1.0.6
        '@deepseek-ai/cordis-plugin-loader': ^1.0.2

    '@deepseek-ai/cosmokit@1.8.2':
      integrity: sha512-muBOKtSrUKU5m/xpq8ZXWL6hQ/jgd4PhU2PqH97bcxIiLEJfNwZOGQEx4t/aS/GgxRAR+ra9pMHPMtTHU4sqqA==

    '@deepseek-ai/dsh-agent@0.1.0-rc.8':
      integrity: sha512-fOl46ZvzoYHalrlyfOJAHNhzyKeVDTUnZZKNSJEr9GY/98WJTjcV21agVEofTXldkJ7a/ws2HpJkVNJVFMtslg==
      peers:
        '@deepseek-ai/cordis': ^4.0.1
        '@deepseek-ai/dsh-invariants': ^0.1.0-rc.8
        '@deepseek-ai/dsh-llm': ^0.1.0-rc.8
        '@deepseek-ai/dsh-scope': ^0.1.0-rc.8
        '@deepseek-ai/dsh-session': ^0.1.0-rc.8
        '@deepseek-ai/dsh-system-prompt': ^0.1.0-rc.8
        '@deepseek-ai/dsh-typert-protocol': ^0.1.0-rc.8

    '@deepseek-ai/dsh-attachment@0.1.0-rc.8':
      integrity: sha512-cCrg4WWiav7pGtbdU8dJTpAG28cPnkWVB2YPOrlBCgBbhQziGcG9Dv67Ti6L3PI4OQKC55gYBFinQghFO/7FGg==
      peers:
        '@deepseek-ai/cordis': ^4.0.1
        '@deepseek-ai/dsh-brand': ^0.1.0-rc.8
        '@deepseek-ai/dsh-invariants': ^0.1.0-rc.8

    '@deepseek-ai/dsh-brand@0.1.0-rc.8':
      integrity: sha512-402aUAfHxIZJrArBV4gDf0I/A/69A/By26FX6HTIOyFmCnB4wUBKh8jnglz1CorKWdZy8AKldAhh8HQhQEbGOQ==
      peers:
        '@deepseek-ai/cordis': ^4.0.1
        '@deepseek-ai/dsh-invariants': ^0.1.0-rc.8

    '@deepseek-ai/dsh-code-runtime@0.1.0-rc.8':
      integrity: sha512-6ZKyEE7dHH1UkKe5b0lg18Byww/7ocZyrNMVjAoUWEWp5i96Brf9Eavu9q3zepBMDMZJErCfV0pyt7KDhBJSig==
      peers:
        '@deepseek-ai/cordis': ^4.0.1
        '@deepseek-ai/dsh-invariants': ^0.1.0-rc.8

    '@deepseek-ai/dsh-invariants@0.1.0-rc.8':
      integrity: sha512-u0lYqyxOYwfsVnbsfGXZos5vFvA4cqFnBEW3/ezgljNwkYwzeUP/Y5wjPnQjP+ZzBn3CnVeIF6s2N2Vk3iA5mQ==
      dependencies:
        '@deepseek-ai/schemastery': ^3.18.1
      peers:
        '@deepseek-ai/cordis': ^4.0.1

    '@deepseek-ai/dsh-llm@0.1.0-rc.8':
      integrity: sha512-hf6RmX2Stn1UtzpktSHQLkIktQkBm9i/3yFfJlbGSkwyw5Cv9sTYJbyoHzsSnnh6i8nRRcMcBhvMgm23I00oIw==
      dependencies:
        '@deepseek-ai/schemastery': ^3.18.1
      peers:
        '@deepseek-ai/cordis': ^4.0.1
        '@deepseek-ai/dsh-attachment': ^0.1.0-rc.8
        '@deepseek-ai/dsh-brand': ^0.1.0-rc.8
        '@deepseek-ai/dsh-invariants': ^0.1.0-rc.8
        '@deepseek-ai/dsh-timeout': ^0.1.0-rc.8

    '@deepseek-ai/dsh-scope@0.1.0-rc.8':
      integrity: sha512-/o+PxkVV2zUy9lYlMFr4TWSb+ESW4DE+fI891yIbsLzOJdFgfbmmLpGrlWgnz8/unIGJZxjeXdwyppV04Z277Q==
      peers:
        '@deepseek-ai/cordis': ^4.0.1
        '@deepseek-ai/dsh-invariants': ^0.1.0-rc.8

    '@deepseek-ai/dsh-session@0.1.0-rc.8':
      integrity: sha512-Qs5Mgn32WPPVB4rKHjsZBgLOkh0TQurUAcc9GaDVudK4dUkpno2HDh++qu/PrwRA3CZ/iwPAoFHCpB3AMMaoLg==
      peers:
        '@deepseek-ai/cordis': ^4.0.1
        '@deepseek-ai/dsh-brand': ^0.1.0-rc.8
        '@deepseek-ai/dsh-invariants': ^0.1.0-rc.8
        '@deepseek-ai/dsh-llm': ^0.1.0-rc.8
        '@deepseek-ai/dsh-scope': ^0.1.0-rc.8
        '@deepseek-ai/dsh-typert-protocol': ^0.1.0-rc.8

    '@deepseek-ai/dsh-system-prompt@0.1.0-rc.8':
      integrity: sha512-yk8Z85rzX2EwpKNWA5i+K3I3mqsIIUc9niwbDpXO8vlHvpC2qR3RNHjJIJN2EZYDqfSzTVtkbxHFsuMzDXIbew==
      dependencies:
        '@deepseek-ai/schemastery': ^3.18.1
      peers:
        '@deepseek-ai/cordis': ^4.0.1
        '@deepseek-ai/dsh-invariants': ^0.1.0-rc.8
        '@deepseek-ai/dsh-llm': ^0.1.0-rc.8
        '@deepseek-ai/dsh-scope': ^0.1.0-rc.8

    '@deepseek-ai/dsh-timeout@0.1.0-rc.8':
      integrity: sha512-RwOC/qHribE6b+LStAO7aAgweefLE5sqDO7Uz6/mnTDyJxCt7HNQnE/Op8sAvRa33d752aUkPfO9S0mgzVAoFQ==
      peers:
        '@deepseek-ai/cordis': ^4.0.1
        '@deepseek-ai/dsh-invariants': ^0.1.0-rc.8

    '@deepseek-ai/dsh-tools@0.1.0-rc.8':
      integrity: sha512-tvuGAVUS4yoPW9zH7CGWJgMlAzGjfu2UlRiricldlcwSKAaJZPZx/K/YfTivUyDTER6aK1DJUnIpVG7RD/DoHQ==
      dependencies:
        '@deepseek-ai/schemastery': ^3.18.1
      peers:
        '@deepseek-ai/cordis': ^4.0.1
        '@deepseek-ai/dsh-agent': ^0.1.0-rc.8
        '@deepseek-ai/dsh-code-runtime': ^0.1.0-rc.8
        '@deepseek-ai/dsh-invariants': ^0.1.0-rc.8
        '@deepseek-ai/dsh-llm': ^0.1.0-rc.8
        '@deepseek-ai/dsh-scope': ^0.1.0-rc.8
        '@deepseek-ai/dsh-session': ^0.1.0-rc.8
        '@deepseek-ai/dsh-system-prompt': ^0.1.0-rc.8
        '@deepseek-ai/dsh-user-approval': ^0.1.0-rc.8

    '@deepseek-ai/dsh-typert-protocol@0.1.0-rc.8':
      integrity: sha512-scwEAefRBL7gRpaXiEdiHRMvlr8dLmUbiEvy0LOAX/8X3FZBd/5tHQ/8lCppAQNTDZMI/LSiSMpu5XrFId+7cQ==
      peers:
        '@deepseek-ai/cordis': ^4.0.1
        '@deepseek-ai/dsh-invariants': ^0.1.0-rc.8

    '@deepseek-ai/dsh-user-approval@0.1.0-rc.8':
      integrity: sha512-6SFCxp7dgNFEyzQIcs5i9C+5djgXsAeV0iKmZUCLlcIeVM1chcCMHyGcoXlw8yyB14qFMrMs+TPvhvpu2WWxAw==
      dependencies:
        '@deepseek-ai/schemastery': ^3.18.1
      peers:
        '@deepseek-ai/cordis': ^4.0.1
        '@deepseek-ai/dsh-agent': ^0.1.0-rc.8
        '@deepseek-ai/dsh-brand': ^0.1.0-rc.8
        '@deepseek-ai/dsh-invariants': ^0.1.0-rc.8
        '@deepseek-ai/dsh-llm': ^0.1.0-rc.8
        '@deepseek-ai/dsh-scope': ^0.1.0-rc.8
        '@deepseek-ai/dsh-session': ^0.1.0-rc.8
        '@deepseek-ai/dsh-system-prompt': ^0.1.0-rc.8

    '@deepseek-ai/schemastery@3.18.1':
      integrity: sha512-Qn0FCSwCQnpnj6SB31I6i2sIKgKWnkbJM8O0EU91Gv2UsYVvtZTl6IA0sCwk2e2MZf5S8w5hpq9QkeVvK9qwxg==
      dependencies:
        '@deepseek-ai/cosmokit': ^1.8.2
        '@standard-schema/spec': ^1.1.0

    '@standard-schema/spec@1.1.0':
      integrity: sha512-l2aFy5jALhniG5HgqrD6jXLi/rUWrKvqN/qJx6yoJsgKhblVd+iqqU4RCXavm/jPityDo5TCvKMnpjKnOriy0w==
