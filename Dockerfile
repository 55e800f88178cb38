ARG BUILDER_IMAGE=golang:1.26
ARG RUNTIME_IMAGE=scratch

FROM ${BUILDER_IMAGE} AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN CGO_ENABLED=0 go build -tags=disable_grpc_modules -trimpath -ldflags "-s -w -X main.version=${VERSION}" -o /out/trimtab ./cmd/trimtab \
    && mkdir -m 1777 /out/tmp \
    && mkdir -p /out/etc/ssl/certs && cp /etc/ssl/certs/ca-certificates.crt /out/etc/ssl/certs/

FROM ${RUNTIME_IMAGE}
COPY --from=build /out/ /
USER 65532:65532
EXPOSE 8470
ENTRYPOINT ["/trimtab"]
