# Envoy asks the sidecar before it forwards to the app on port 8000: by ext_authz on port 8080, and by the rate limit
# service on port 8081, for which the sidecar needs --grpc-port 7073. Use one of the two.
static_resources:
  listeners:
    - address: { socket_address: { address: 127.0.0.1, port_value: 8080 } }
      filter_chains:
        - filters:
            - name: envoy.filters.network.http_connection_manager
              typed_config:
                '@type': type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
                stat_prefix: checked
                use_remote_address: true
                route_config:
                  virtual_hosts:
                    - name: app
                      domains: ['*']
                      routes:
                        - { match: { prefix: / }, route: { cluster: app } }
                http_filters:
                  - name: envoy.filters.http.ext_authz
                    typed_config:
                      '@type': type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthz
                      transport_api_version: V3
                      # Without its sidecar the site stays up.
                      failure_mode_allow: true
                      # The last two mark a browser's preflight. Add each header that an --attribute reads.
                      allowed_headers:
                        patterns:
                          [{ exact: x-forwarded-for }, { exact: origin }, { exact: access-control-request-method }]
                      http_service:
                        server_uri: { uri: 'http://127.0.0.1:7071', cluster: spillway, timeout: 5s }
                        path_prefix: /v1/gateway/envoy
                        authorization_request:
                          # A key, or * to go by the sidecar's --route options.
                          headers_to_add: [{ key: sec-spillway-key, value: '*' }]
                  - &router
                    name: envoy.filters.http.router
                    typed_config:
                      '@type': type.googleapis.com/envoy.extensions.filters.http.router.v3.Router

    - address: { socket_address: { address: 127.0.0.1, port_value: 8081 } }
      filter_chains:
        - filters:
            - name: envoy.filters.network.http_connection_manager
              typed_config:
                '@type': type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
                stat_prefix: limited
                use_remote_address: true
                route_config:
                  virtual_hosts:
                    - name: app
                      domains: ['*']
                      routes:
                        - match: { prefix: /orders/ }
                          route:
                            cluster: app
                            rate_limits:
                              - actions:
                                  - generic_key: { descriptor_value: 'GET /orders/:id' }
                                  - remote_address: {}
                        - { match: { prefix: / }, route: { cluster: app } }
                http_filters:
                  - name: envoy.filters.http.ratelimit
                    typed_config:
                      '@type': type.googleapis.com/envoy.extensions.filters.http.ratelimit.v3.RateLimit
                      domain: shop
                      # Envoy's default of 20 ms would leave a limit no time to queue, and then lets the call through.
                      timeout: 5s
                      rate_limit_service:
                        transport_api_version: V3
                        grpc_service: { envoy_grpc: { cluster_name: spillway_grpc } }
                  - *router

  clusters:
    - name: app
      load_assignment:
        cluster_name: app
        endpoints:
          - lb_endpoints: [{ endpoint: { address: { socket_address: { address: 127.0.0.1, port_value: 8000 } } } }]
    - name: spillway
      load_assignment:
        cluster_name: spillway
        endpoints:
          - lb_endpoints: [{ endpoint: { address: { socket_address: { address: 127.0.0.1, port_value: 7071 } } } }]
    - name: spillway_grpc
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
          '@type': type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
          explicit_http_config: { http2_protocol_options: {} }
      load_assignment:
        cluster_name: spillway_grpc
        endpoints:
          - lb_endpoints: [{ endpoint: { address: { socket_address: { address: 127.0.0.1, port_value: 7073 } } } }]
