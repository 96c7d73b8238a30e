# Caddy in front of the API, with a certificate that it obtains and renews:
#   EIGENLINK_DOMAIN=links.example.org docker compose -f docker-compose.yml -f deploy/compose.tls.yml up
x-front: &front ${EIGENLINK_FRONT_SUBNET:-172.29.201.0/24}

services:
  proxy:
    image: caddy:2.11
    restart: unless-stopped
    # The setting may have commas, which Caddy doesn't take.
    command:
      - sh
      - -c
      - >-
        EIGENLINK_TRUSTED_PROXIES=$$(echo "$$EIGENLINK_TRUSTED_PROXIES" | sed 's/,/ /g; s/none//')
        exec caddy run --config /etc/caddy/Caddyfile
    environment:
      EIGENLINK_DOMAIN: ${EIGENLINK_DOMAIN:?set it to the name under which visitors reach Eigenlink}
      EIGENLINK_TRUSTED_PROXIES: ${EIGENLINK_TRUSTED_PROXIES:-}
    ports: ["80:80", "443:443", "443:443/udp"]
    volumes:
      - ./deploy/Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    networks: [edge, front]
    depends_on:
      api: {condition: service_healthy}

  api:
    networks: [default, front]
    environment:
      EIGENLINK_TRUSTED_PROXIES: *front

networks:
  # The proxy's way to the internet. Without IPv6 here, Docker would relay IPv6 visitors over IPv4,
  # and they would all arrive from its gateway's address.
  edge:
    enable_ipv6: ${EIGENLINK_IPV6:-true}
    ipam:
      config:
        - subnet: fd6e:1c9b:52a7::/64
  front: # only the proxy and the API are on it
    internal: true
    ipam:
      config:
        - subnet: *front

volumes:
  certificates:
