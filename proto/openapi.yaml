# What the OpenAPI document says beyond the calls.
openapiOptions:
  file:
    - file: reprise/v1/service.proto
      option:
        info:
          title: Reprise
          version: v1
        securityDefinitions:
          security:
            token: {type: TYPE_API_KEY, in: IN_HEADER, name: Authorization, description: Bearer TOKEN}
        security:
          - securityRequirement:
              token: {}
  method:
    - method: reprise.v1.RepriseService.Push
      option:
        consumes: [application/x-ndjson, application/json]
  field:
    - field: reprise.v1.PushRequest.records
      option: {format: binary}
    - field: reprise.v1.ReplayRequest.ids
      option: {type: [ARRAY]}
