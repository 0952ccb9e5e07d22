# A Ray cluster for arena, on KubeRay 1.6 or later. Name your own build of the Dockerfile as the
# image, and make the volume claim arena-results first.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: arena
spec:
  rayVersion: "2.61.0"
  # The operator makes a token, and gives it to every pod.
  authOptions:
    mode: token
  # With true, a run adds workers up to maxReplicas, and idle ones are removed.
  enableInTreeAutoscaling: false
  headGroupSpec:
    rayStartParams:
      num-cpus: "0"
    template:
      spec:
        hostUsers: false
        securityContext:
          fsGroup: 1000
        containers:
          - name: head
            image: registry.example.org/cops-arena:0.2.0
            env: &env
              - { name: RAY_USAGE_STATS_ENABLED, value: "0" }
              # Bots would inherit the low priority of Ray's workers.
              - { name: RAY_worker_niceness, value: "0" }
            # The sandbox makes user namespaces and mounts /proc, which the defaults forbid.
            # Kubernetes allows this procMount only with hostUsers: false.
            securityContext: &sandbox
              appArmorProfile: { type: Unconfined }
              seccompProfile: { type: Unconfined }
              procMount: Unmasked
            resources:
              limits: { cpu: "2", memory: 8Gi }
            volumeMounts:
              - { name: results, mountPath: /data }
        volumes:
          - name: results
            persistentVolumeClaim: { claimName: arena-results }
  workerGroupSpecs:
    - groupName: players
      replicas: 8
      minReplicas: 0
      maxReplicas: 8
      rayStartParams: {}
      template:
        spec:
          hostUsers: false
          containers:
            - name: worker
              image: registry.example.org/cops-arena:0.2.0
              env: *env
              securityContext: *sandbox
              resources:
                limits: { cpu: "4", memory: 12Gi }
