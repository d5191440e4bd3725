# docker build -t gltfpack-rs .
# docker run --rm --user "$(id -u)" -v "$PWD:/work" gltfpack-rs -i assets -o dist --cache-dir .cache

FROM rust:1-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo xtask dist && sh install.sh --from target/dist --prefix /installed

# The program is static. CI services need the shell and the tools beside it.
FROM debian:bookworm-slim
COPY --from=build /installed /usr/local
WORKDIR /work
ENTRYPOINT ["gltfpack-rs"]
