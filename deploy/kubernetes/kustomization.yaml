# kubectl apply -k deploy/kubernetes, once the secrets exist: see docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: morphtrace
resources:
  - clickhouse.yaml
  - server.yaml
  - receivers.yaml
  - scheduled-gate.yaml
images:
  # Build deploy/Dockerfile, push it, and name it here.
  - name: morphtrace
    newName: registry.example.com/morphtrace
    newTag: 0.1.0
