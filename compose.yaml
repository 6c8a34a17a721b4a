# The sample shop on a shared volume, two shards of two replicas, and HAProxy: see docs/cluster.md.
#   docker compose up
#   curl 'http://127.0.0.1:8100/api/v1/autocomplete?q=ao%20th'
name: foretype

x-foretype: &foretype
  build: .
  environment: &environment
    FORETYPE_STORE: /var/foretype/store
    FORETYPE_SHARDS: /opt/shards.yaml
  configs:
    - {source: shards, target: /opt/shards.yaml}

x-node: &node
  <<: *foretype
  build: {context: ., target: node}
  # Not at /var/foretype, where each node keeps a cache of its own.
  environment: {<<: *environment, FORETYPE_STORE: /var/shared/store}
  volumes: ["store:/var/shared:ro"]
  depends_on:
    build: {condition: service_completed_successfully}

services:
  build:
    <<: *foretype
    command: [build, --phrases, /opt/samples/phrases.csv, --catalog, /opt/samples/products.csv]
    volumes: ["store:/var/foretype", "./node/foretype_node/demo:/opt/samples:ro"]

  node-0a: {<<: *node, command: [serve, --shard=0]}
  node-0b: {<<: *node, command: [serve, --shard=0]}
  node-1a: {<<: *node, command: [serve, --shard=1]}
  node-1b: {<<: *node, command: [serve, --shard=1]}

  routing:
    <<: *foretype
    build: {context: ., target: node}
    entrypoint: [sh, -c]
    command: ["foretype balancer --bind 0.0.0.0:8100 --follow-dns > /var/foretype/haproxy.cfg"]
    volumes: ["routing:/var/foretype"]

  haproxy:
    image: haproxy:2.8
    command: [haproxy, -f, /var/foretype/haproxy.cfg]
    volumes: ["routing:/var/foretype:ro"]
    ports: ["127.0.0.1:8100:8100"]
    depends_on:
      routing: {condition: service_completed_successfully}
      node-0a: {condition: service_healthy}
      node-1a: {condition: service_healthy}

configs:
  shards:
    content: |
      shards:
        - nodes: ["node-0a:8000", "node-0b:8000"]
        - nodes: ["node-1a:8000", "node-1b:8000"]

volumes:
  store:
  routing:
