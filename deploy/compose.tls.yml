# Caddy in front of the API, with a certificate that it obtains and renews:
#   EIGENLINK_DOMAIN=links.example.org docker compose -f docker-compose.yml -f deploy/compose.tls.yml up
x-front: &front ${EIGENLINK_FRONT_SUBNET:-172.29.201.0/24}

services:
  proxy:
    image: caddy:2.11
    restart: unless-stopped
    environment:
      EIGENLINK_DOMAIN: ${EIGENLINK_DOMAIN:?set it to the name under which visitors reach Eigenlink}
    ports: ["80:80", "443:443", "443:443/udp"]
    volumes:
      - ./deploy/Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    networks: [front]
    depends_on:
      api: {condition: service_healthy}

  api:
    networks: [default, front]
    environment:
      EIGENLINK_TRUSTED_PROXIES: *front

networks:
  front: # only the proxy and the API are on it
    ipam:
      config:
        - subnet: *front

volumes:
  certificates:
