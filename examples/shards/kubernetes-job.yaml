# Four pods, one shard each. Supply an image with sessim on PATH and a volume that all can write.
# Afterwards: sessim merge /results/shard-*.json
apiVersion: batch/v1
kind: Job
metadata:
  name: sessim-explore
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  backoffLimitPerIndex: 2
  podFailurePolicy:
    rules:
      # An evicted or preempted pod starts again, however often that happens.
      - action: Ignore
        onPodConditions: [{ type: DisruptionTarget, status: "True" }]
      # A failing seed fails again, and so does bad input.
      - action: FailIndex
        onExitCodes: { containerName: explore, operator: In, values: [1, 2] }
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: explore
          image: sessim
          command: [sh, -c]
          args:
            # Indexes count from 0, and shards from 1. With `exec`, the pod's TERM reaches sessim.
            - |
              shard=$((JOB_COMPLETION_INDEX + 1))
              exec sessim explore --seeds 1000000 --shard "$shard/4" --out /results --json > "/results/shard-$shard.json"
          volumeMounts:
            - { name: results, mountPath: /results }
      volumes:
        - name: results
          persistentVolumeClaim: { claimName: sessim-results }
