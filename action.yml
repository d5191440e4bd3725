name: gltfpack-rs
description: Installs gltfpack-rs, and optimizes a folder of glTF models with a cache between runs

inputs:
  input:
    description: A model or a folder. Without it, the action only installs the program
    default: ""
  output:
    description: The folder to write
    default: dist
  flags:
    description: More flags, separated by spaces. A value that contains spaces belongs in gltfpack.toml
    default: ""
  cache-key:
    description: A name that separates the caches of jobs that convert different models, such as shards
    default: models
  from:
    description: >-
      The folder or the URL that holds the archive. The default is the release that this action belongs to. Write it
      into the workflow itself, because a pull request from a fork gets no variables and no secrets
    default: ""

runs:
  using: composite
  steps:
    - name: Install
      shell: bash
      env:
        FROM: ${{ inputs.from }}
      run: |
        setting() { sed -n "s/^$1 = \"\(.*\)\".*/\1/p" "$GITHUB_ACTION_PATH/Cargo.toml"; }
        repository=$(setting repository)
        release=${repository:+$repository/releases/download/v$(setting version)}
        sh "$GITHUB_ACTION_PATH/install.sh" --from "${FROM:-$release}" --prefix "$RUNNER_TEMP/gltfpack-rs"
        echo "$RUNNER_TEMP/gltfpack-rs/bin" >> "$GITHUB_PATH"

    - name: Restore the cache
      if: inputs.input != ''
      uses: actions/cache/restore@v6
      with:
        path: ${{ runner.temp }}/gltfpack-rs-cache
        key: gltfpack-rs-${{ runner.os }}-${{ runner.arch }}-${{ inputs.cache-key }}-${{ github.sha }}
        restore-keys: gltfpack-rs-${{ runner.os }}-${{ runner.arch }}-${{ inputs.cache-key }}-

    - name: Optimize
      if: inputs.input != ''
      shell: bash
      env:
        INPUT: ${{ inputs.input }}
        OUTPUT: ${{ inputs.output }}
        FLAGS: ${{ inputs.flags }}
      run: |
        read -r -d '' -a flags <<< "$FLAGS" || true
        gltfpack-rs -i "$INPUT" -o "$OUTPUT/" --cache-dir "$RUNNER_TEMP/gltfpack-rs-cache" --cache-limit 2GB \
          --summary - "${flags[@]}" >> "$GITHUB_STEP_SUMMARY"

    # The cache is saved after a failure too, so that fixing one model does not convert the others again.
    - name: Save the cache
      if: ${{ !cancelled() && inputs.input != '' }}
      uses: actions/cache/save@v6
      with:
        path: ${{ runner.temp }}/gltfpack-rs-cache
        key: gltfpack-rs-${{ runner.os }}-${{ runner.arch }}-${{ inputs.cache-key }}-${{ github.sha }}
