# The least that a conductor needs, in the one namespace where its jobs run:
#   kubectl apply --namespace NAME --filename rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: fleetlane
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: fleetlane
rules:
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [create, list, delete]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, delete]
  # Code, output and results travel this way.
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [create, get]
  # Only to say why a Job has no pod.
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: fleetlane
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: fleetlane
subjects:
  - kind: ServiceAccount
    name: fleetlane
