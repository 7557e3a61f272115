# Runs the conformance suite on IBM's MQ developer container, through IBM's own client.
# It runs only where the repository variable IBM_MQ_LICENSE is "accept", or when whoever starts it
# by hand ticks the box: either one accepts IBM's licences for the container and the client.
name: IBM MQ

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:
    inputs:
      accept-license:
        description: I accept IBM's licences for the MQ developer container and the MQ client
        type: boolean
        required: true

permissions:
  contents: read

jobs:
  conformance:
    if: vars.IBM_MQ_LICENSE == 'accept' || inputs.accept-license
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    env:
      MQ_VERSION: 9.4.5.0
      MQGATEWAY_IBM_LICENSE: accept
      MQGATEWAY_REQUIRE_TOOLS: "1"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - name: Install IBM's MQ client
        shell: bash
        run: |
          sudo install -d -o "$USER" /opt/mqm
          curl --fail --silent --show-error --location --retry 3 --output "$RUNNER_TEMP/client.tar.gz" \
            "https://public.dhe.ibm.com/ibmdl/export/pub/software/websphere/messaging/mqdev/redist/$MQ_VERSION-IBM-MQC-Redist-LinuxX64.tar.gz"
          tar -xzf "$RUNNER_TEMP/client.tar.gz" -C /opt/mqm
      - name: Run the suite
        shell: bash
        run: |
          go test -tags ibmmq -count=1 -timeout 30m -v -run TestConformance ./testcontainers | tee "$RUNNER_TEMP/suite.log"
          grep -q '^--- PASS: TestConformance ' "$RUNNER_TEMP/suite.log" # a skip is no pass
