<!-- The embedded engine's configuration. With none named, it would read a config.xml in the
     working directory, whatever program that is meant for. -->
<clickhouse>
    <!-- The check writes a file, and a store on a full disk must still open and be read. -->
    <skip_access_check>true</skip_access_check>
    <!-- An idle thread keeps its allocator's cache, and one burst starts dozens. -->
    <max_thread_pool_free_size>4</max_thread_pool_free_size>
    <!-- Most queries have parameters of their own, so their entries would only pile up. -->
    <query_condition_cache_size>1048576</query_condition_cache_size>
    <merge_tree>
        <!-- One file for a small part in place of a dozen, each of which is created and synced. -->
        <min_bytes_for_full_part_storage>67108864</min_bytes_for_full_part_storage>
        <!-- Statistics cost every merge, and no query here has a plan for them to choose. -->
        <auto_statistics_types></auto_statistics_types>
        <!-- Blocks that fit the processor's cache, and memory that the next block can use again. -->
        <merge_max_block_size>1024</merge_max_block_size>
    </merge_tree>
</clickhouse>
