name: agentgrid

services:
  agentgrid:
    build:
      context: ..
      dockerfile: docker/Dockerfile
      args:
        UID: ${AGENTGRID_UID:-1000}
        GID: ${AGENTGRID_GID:-1000}
    # The page is a shell, and nothing is encrypted. Both ports must be the same, since the server checks Host.
    ports:
      - 127.0.0.1:7501:7501
    volumes:
      - ${AGENTGRID_REPOS:?set it to the directory that holds your repositories}:/repos
      - state:/state
      - logins:/home/node
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true
    restart: unless-stopped

volumes:
  state:
  logins:
