version: v2
lint:
  use:
    - STANDARD
  except:
    # A service is named for what it is, and a stream's messages for who sends them.
    - SERVICE_SUFFIX
    - RPC_REQUEST_STANDARD_NAME
    - RPC_RESPONSE_STANDARD_NAME
breaking:
  use:
    - FILE
